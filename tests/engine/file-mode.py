"""Prints what flagd's Python provider answers in file mode. The arguments are the file, and a list of [flag, default, context]."""

import json
import sys

from openfeature import api
from openfeature.contrib.provider.flagd import FlagdProvider
from openfeature.contrib.provider.flagd.config import ResolverType
from openfeature.evaluation_context import EvaluationContext

api.set_provider_and_wait(FlagdProvider(resolver_type=ResolverType.FILE, offline_flag_source_path=sys.argv[1]))
client = api.get_client()
getters = {bool: client.get_boolean_details, int: client.get_integer_details, str: client.get_string_details}
answers = []
for flag, default, context in json.loads(sys.argv[2]):
    details = getters[type(default)](flag, default, EvaluationContext(context.pop("targetingKey"), context))
    answers.append(details.error_code.value if details.error_code else details.value)
print(json.dumps(answers))
api.shutdown()
