"""The SDK's tests, which run in the real engine: each scenario's prompt names a function of cases.py."""

import asyncio
import inspect

import cases

import rssrun

result = getattr(cases, rssrun.context().prompt)()
rssrun.finish("", asyncio.run(result) if inspect.iscoroutine(result) else result)
