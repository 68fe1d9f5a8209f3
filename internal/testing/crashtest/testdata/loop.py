"""Follows a script as the Go loop does."""

import random
import time

import rssrun

while True:
    answer = rssrun.main.ask()
    print("answered", flush=True)
    if answer.text == "question":
        rssrun.wait_for_input()
        rssrun.main.append("go on")
    elif answer.tool_calls:
        rssrun.main.dispatch()
    else:
        break
    rssrun.emit("mix", f"{random.random()} {time.time_ns()} {len(rssrun.main.read())}")
