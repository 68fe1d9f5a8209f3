"""What the scenarios run. A function's result is the run's value."""

import asyncio
import enum
import functools
import time
import unittest
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

import test_types

import rssrun
from rssrun import main


class Seat(enum.Enum):
    AISLE = "aisle"
    WINDOW = "window"


@dataclass
class Trip:
    leaves: date
    returns: date

    def __post_init__(self):
        if self.returns < self.leaves:
            raise ValueError("the trip ends before it starts")


@dataclass
class Score:
    stars: Annotated[int, {"maximum": 5}]


def types():
    result = unittest.main(test_types, argv=["loop"], exit=False).result
    return {"passed": result.wasSuccessful() and result.testsRun > 0}


def tools():
    booked = []

    def book(trip: Trip, user: str, seat: Seat = Seat.AISLE) -> dict:
        booked.append([user, seat.name, (trip.returns - trip.leaves).days])
        return {"seat": seat, "on": trip.leaves}

    def refuse() -> None:
        raise rssrun.ToolError("sold out")

    def crash() -> None:
        raise KeyError("price")

    def peek() -> str:
        return rssrun.read_file("note.txt")

    offered = [functools.partial(book, user="ada"), refuse, crash, rssrun.Tool(peek, name="look"), "write_file"]
    return {"text": main.run(tools=offered), "booked": booked}


def async_tools():
    async def summarise(text: str) -> str:
        return await rssrun.ask_async(text)

    return {"text": main.run(tools=[summarise])}


def corrected():
    return main.run(output=Score)


def uncaught():
    rssrun.ask("Rate it.", output=Score)


def cut_off():
    main.run()


async def fan_out():
    asked = [rssrun.ask_async(word, output=Score, handle=["bad_request"]) for word in ("one", "two", "three")]
    results = await asyncio.gather(*asked, return_exceptions=True)
    return {"results": [each.stars if isinstance(each, Score) else each.code for each in results]}


async def bad_call_in_a_batch():
    asked = rssrun.Thread("nowhere").ask_async(), main.ask_async(tempo=1), rssrun.new_thread("fine").ask_async()
    results = await asyncio.gather(*asked, return_exceptions=True)
    return {"results": [each.text if isinstance(each, rssrun.Answer) else each.code for each in results]}


async def reminders():
    sent = 0

    async def remind():
        nonlocal sent
        while True:
            await asyncio.sleep(24 * 3600)
            sent += 1

    reminding = asyncio.create_task(remind())
    try:
        await rssrun.wait_for_signal_async("paid", timedelta(hours=1))
    except TimeoutError:
        paid, note = await asyncio.gather(rssrun.wait_for_signal_async("paid"), rssrun.wait_for_input_async())
    reminding.cancel()
    return {"sent": sent, "paid": paid, "note": note}


async def lost_wait():
    loser = asyncio.create_task(rssrun.wait_for_signal_async("late"))
    await rssrun.wait_for_signal_async("early")
    loser.cancel()
    await asyncio.sleep(7200)
    return {"late": rssrun.wait_for_signal("late", 0)}


def denied():
    decision = rssrun.ask_approval("Pay?", Score(1))
    time.sleep(3600)
    return {"true": bool(decision), "reason": decision.reason}


def world():
    response = rssrun.fetch("https://shop.test/scores", json=Score(4))
    rssrun.write_file("out/id.txt", response.json()["id"])
    artifact = rssrun.read_artifact(rssrun.put_artifact("é" * 600_000))
    [child] = rssrun.wait(rssrun.spawn("Rate it.", output_schema=rssrun.schema_of(Score)))
    return {"ok": response.ok, "characters": len(artifact), "stars": rssrun.parse(Score, child.value).stars}
