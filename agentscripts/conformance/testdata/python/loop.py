"""The tour that ../../README.md describes."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NoReturn

import rssrun
from rssrun import main

SCHEMA = {"type": "object", "required": ["text"]}


@dataclass
class Input:
    end: str | None = None
    text: str | None = None
    url: str | None = None
    documents: list[str] = field(default_factory=list)


def emit(name: str, *values: object) -> None:
    rssrun.emit(name, values)


def mirror(document: Any) -> list[object]:
    document = document if isinstance(document, dict) else {}
    items = document.get("items")
    mirrored = [mirror(item) for item in items] if isinstance(items, list) else []
    return [document.get("text", ""), document.get("number", 0), document.get("flag", False), mirrored]


def read_document(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def tour(run: rssrun.Context, text: str) -> NoReturn:
    rest = run.can_spawn, run.limits.max_turns, run.environment.mode, run.environment.git_status
    emit("context", run.prompt, run.instructions, run.model, run.skills[0].name, run.tools[0].name, *rest)

    answer = main.ask(
        system=run.prompt,
        model="other",
        tools=["write_file"],
        define=[{"name": "echo", "description": "Say it back", "schema": SCHEMA}],
        tool_choice="auto",
        temperature=0,
        top_p=0.25,
        max_output_tokens=100,
        reasoning_effort="low",
        retries=0,
        handle=["bad_request"],
    )
    first, second, third = answer.tool_calls
    usage = answer.usage
    emit("answer", answer.text, answer.stop_reason, first.name, first.arguments, usage.input_tokens, usage.output_tokens)

    [found] = rssrun.find_instructions(third)
    emit("instructions", third.has_path, found.path, found.text, len(rssrun.find_instructions("sub/x", [found.path])))

    assert first.arguments
    main.answer(first, first.arguments["text"])
    main.refuse(second, "denied", "not twice")
    [written] = main.dispatch([third])
    emit("dispatched", written.name, written.ok, written.data)

    missing = rssrun.call_tool("read_file", path="missing")
    emit("called", missing.ok, missing.error and missing.error.code)

    side = main.branch({"copy": 0}, {"role": "assistant", "text": "noted"})
    side.append(text)
    side.splice(0, 1, {"copy": 0, "text": "short"})
    read = side.read(start=0, end=3)
    emit("thread", read[0].text, read[1].role, read[2].text == text, side.length(), side.measure().bytes > 1_000_000)

    value = rssrun.extract(SCHEMA, side.ask(tools=[], schema=SCHEMA).text)
    emit("schema", value, not rssrun.schema_validate(SCHEMA, text="[]"))

    artifact = rssrun.put_artifact(text)
    pages = [rssrun.artifact_read(artifact, limit=300_000)]
    while pages[-1].next < pages[-1].size:
        pages.append(rssrun.artifact_read(artifact, offset=pages[-1].next, limit=300_000))

    [child] = rssrun.wait([rssrun.spawn(run.prompt, read_only=True, tools=["read_file"], max_turns=2, parts=4)])
    emit("child", child.agent, child.text, child.turns)

    try:
        rssrun.Thread("nowhere").measure()
    except rssrun.HostError as error:
        emit("rest", rssrun.poll_input(), error.code)
    rssrun.finish("".join(page.text for page in pages), value)


async def workflow(url: str) -> None:
    paths = rssrun.list_files("tickets", "*.txt")
    text = rssrun.read_file(paths[0])
    try:
        rssrun.read_file("tickets/scan.bin")
    except rssrun.HostError as error:
        emit("files", len(paths), paths[-1], text, error.code)

    rssrun.set_concurrency(1)
    asked = [rssrun.new_thread(word).ask_async(model="other", handle=["bad_request"]) for word in ("one", "two")]
    first, second = await asyncio.gather(*asked, return_exceptions=True)
    assert isinstance(first, rssrun.Answer) and isinstance(second, rssrun.HostError)
    emit("batch", first.text, second.code)

    response = rssrun.fetch(url, method="POST", headers={"x-tour": "out"}, body=text)
    emit("fetched", response.status, response.headers["x-tour"], response.text)

    time.sleep(0.001)
    waits = rssrun.wait_for_signal_async("never", timeout=-1), rssrun.wait_for_input_async(timeout=0.001)
    signal, typed = await asyncio.gather(*waits, return_exceptions=True)
    emit("timed out", isinstance(signal, TimeoutError), "" if isinstance(typed, TimeoutError) else typed)

    decision = rssrun.ask_approval("Go on?", {"count": 2})
    paid = await rssrun.wait_for_signal_async("paid", timedelta(days=300))
    emit("waited", decision.approved, paid, rssrun.wait_for_signal("note"))


run = rssrun.context()
given = rssrun.parse(Input, run.input)
if given.end == "fail":
    rssrun.fail(run.prompt, "gave_up")
if given.end == "panic":
    raise RuntimeError(run.prompt)
if given.text is not None:
    tour(run, given.text)
if given.url is not None:
    asyncio.run(workflow(given.url))
for document in given.documents:
    emit("mirror", *mirror(read_document(document)))
