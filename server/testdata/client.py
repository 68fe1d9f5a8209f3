"""Does a whole job with the client that openapi-python-client makes. Arguments: the URL, a token, a loop and a webhook."""

import base64
import io
import json
import sys
import tarfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from generated import AuthenticatedClient, models
from generated.api.default import (
    apply_run,
    change_schedule,
    create_schedule,
    decide_call,
    delete_run,
    delete_schedule,
    delete_workspace,
    follow_run,
    get_diff,
    get_run,
    get_schedule,
    get_workspace,
    list_deliveries,
    list_models,
    list_runs,
    list_schedules,
    list_workspaces,
    put_workspace,
    redo_run,
    send_input,
    send_signal,
    stop_run,
    submit_run,
    undo_run,
    upload_program,
)
from generated.types import File

url, token, loop, webhook = sys.argv[1:]
client = AuthenticatedClient(url, token, raise_on_unexpected_status=True, httpx_args={"trust_env": False})


def call(operation, *path, **fields):
    response = operation.sync_detailed(*path, client=client, **fields)
    assert response.status_code < 300, response.content
    return response.parsed


def files():
    with tarfile.open(fileobj=call(get_workspace, "my shop", gzip=True).payload) as tar:
        return tar.getnames()


def at_rest(run):
    call(follow_run, run.id)
    return call(get_run, run.id)


packed = io.BytesIO()
with tarfile.open(fileobj=packed, mode="w:gz") as tar:
    tar.addfile(tarfile.TarInfo("old.txt"))
packed.seek(0)
assert call(put_workspace, "my shop", body=File(packed)).name == "my shop"

submission = models.Submission(
    prompt="Add a file",
    workspace="my shop",
    program=call(upload_program, body=File(io.BytesIO(Path(loop).read_bytes()))).digest,
    model=call(list_models).default,
    mode=models.SubmissionMode.ASK,
    draft=True,
    labels=models.Labels.from_dict({"team": "web", "pr": "7"}),
    attachments=[models.Attachment("notes.txt", base64.b64encode(b"notes").decode())],
)
run = at_rest(call(submit_run, body=submission, idempotency_key="once"))
[listed] = call(list_runs, q="add", label=["team=web", "pr=7"], workspace="my shop", status=models.Status.SUSPENDED).runs
call(send_input, run.id, body=models.SendInputBody("hurry"))
call(send_signal, run.id, "paid", body=models.SendSignalBody({"amount": 1}))
call(decide_call, run.id, listed.approval.call_id, body=models.DecideCallBody(models.DecideCallBodyDecision.APPROVE))
assert at_rest(run).status == models.Status.COMPLETED

assert "+++ b/new.txt" in call(get_diff, run.id)
assert models.Changes.from_dict(json.loads(call(get_diff, run.id, stat=True))).files[0].added == 1
for operation, after in (apply_run, ["new.txt", "old.txt"]), (undo_run, ["old.txt"]), (redo_run, ["new.txt", "old.txt"]):
    assert call(operation, run.id).files == ["new.txt"]
    assert files() == after
assert redo_run.sync(run.id, client=client).error.code == "conflict"

call(delete_run, run.id)
call(delete_workspace, "my shop")
assert [workspace.name for workspace in call(list_workspaces).workspaces] == ["one"]

tomorrow = datetime.now(timezone.utc) + timedelta(days=1)
later = call(submit_run, body=models.Submission(prompt="Later", program=submission.program, start_at=tomorrow, webhook=webhook))
assert later.wake_at == tomorrow
call(stop_run, later.id)
while [delivery.status for delivery in call(list_deliveries, later.id).deliveries] != [models.DeliveryStatus.DELIVERED]:
    time.sleep(0.05)

nightly = models.Submission(prompt="Tidy", program=submission.program)
schedule = call(create_schedule, body=models.ScheduleChange(cron="0 3 29 2 *", time_zone="Europe/Paris", submission=nightly))
assert call(get_schedule, schedule.id).next_at.hour == 2
assert call(change_schedule, schedule.id, body=models.ScheduleChange(paused=True)).submission.prompt == "Tidy"
assert [listed.paused for listed in call(list_schedules).schedules] == [True]
call(delete_schedule, schedule.id)
