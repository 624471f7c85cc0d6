// An application: prints the flag `color` whenever it changes. With a URL it uses OFREP; without, only its environment.
import { FlagdProvider } from "@openfeature/flagd-provider";
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";
import { setTimeout as sleep } from "node:timers/promises";

async function main(baseUrl?: string) {
  OpenFeature.setProvider(baseUrl ? new OFREPProvider({ baseUrl }) : new FlagdProvider());
  for (let last = ""; ; await sleep(100)) {
    const color = await OpenFeature.getClient().getStringValue("color", "unanswered", { targetingKey: "user" });
    if (color !== last) console.log((last = color));
  }
}

void main(process.argv[2]);
