/** Choosing a project's environments, and telling their findings together. */
import type { Finding } from "../base/finding";
import { groupBy } from "../base/group-by";
import { listEnvironments } from "../flags/environments";
import { quote } from "../base/wording";
import type { Environment, Project } from "./read";

export function environmentNamed({ environments }: Project, name: string): Environment | undefined {
  return environments.find((environment) => environment.name === name);
}

export function describeUnknown({ file, environments }: Project, name: string): string {
  const names = environments.map((environment) => environment.name);
  return `${file} has no environment ${quote(name)}. ${listEnvironments(name, names)}`;
}

/** Each finding once where every environment of the project has it, and otherwise once for each that has, by name. */
export function mergeFindings(project: Project, byEnvironment: [Environment, Finding[]][]): Finding[] {
  const all = byEnvironment.flatMap(([{ name }, findings]) => findings.map((finding) => ({ name, finding })));
  const groups = groupBy(all, ({ finding: { severity, code, file, line, path, message } }) =>
    JSON.stringify([severity, code, file, line, path, message]),
  );
  return [...groups.values()].flatMap((group) => {
    const { finding } = group[0]!;
    const names = [...new Set(group.map(({ name }) => name))];
    return names.length === project.environments.length
      ? finding
      : names.map((environment) => ({ ...finding, environment }));
  });
}
