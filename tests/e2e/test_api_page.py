"""docs/reference/api.md, against the daemon that it describes."""

import json
import re
from pathlib import Path

from google.protobuf import json_format, message_factory

PAGE = (Path(__file__).parents[2] / "docs/reference/api.md").read_text()


def test_it_has_a_row_for_every_call_and_names_only_real_fields(api):
    calls = PAGE.partition("\n## Calls\n")[2].partition("\n## ")[0]
    rows = dict(re.findall(r"^\| `(\w+)` \|([^|]*)\|", calls, re.MULTILINE))
    assert set(rows) == set(api.methods)
    for name, takes in rows.items():
        fields = api.methods[name].input_type.fields_by_name
        assert set(re.findall(r"`(\w+)`", takes)) <= set(fields), name


def test_the_examples_requests_work_and_its_answer_is_well_formed(api):
    examples = re.findall(r"-d '(.*?)' \S+ hone\.v1\.Hone/(\w+)", PAGE, re.DOTALL)
    requests = {name: json.loads(text) for text, name in examples}
    list(api("Tune", **requests["Tune"]))
    answer = json_format.MessageToDict(api("GetBest", **requests["GetBest"]))
    assert answer["best"]["provenance"] == "PROVENANCE_TUNED"

    (shown,) = re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)
    json_format.Parse(shown, message_factory.GetMessageClass(api.methods["GetBest"].output_type)())
