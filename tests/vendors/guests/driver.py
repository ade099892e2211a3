"""Runs inside an SDK's environment: evaluates one expression per JSON line and answers with one."""

import asyncio
import inspect
import json
import sys


def plain(value):
    """SDK models as JSON; anything else, such as a time, as text."""
    return value.model_dump(mode="json", by_alias=True) if hasattr(value, "model_dump") else str(value)


def describe(error):
    status = getattr(error, "status_code", None) or getattr(getattr(error, "response", None), "status_code", None)
    status = status or getattr(error, "status", None)
    return {"kind": type(error).__name__, "text": str(error), "status": status}


def main(module):
    answers, sys.stdout = sys.stdout, sys.stderr  # Whatever the SDK prints must not mix with the answers.
    names = {module.partition(".")[0]: __import__(module)}
    loop = asyncio.new_event_loop()
    # Hindsight's blocking calls use the current loop, and share their connections with its asynchronous ones.
    asyncio.set_event_loop(loop)
    for line in sys.stdin:
        call = json.loads(line)
        names.update(call["names"])
        try:
            result = eval(call["expression"], names)
            answer = {"result": loop.run_until_complete(result) if inspect.iscoroutine(result) else result}
        except Exception as error:
            answer = {"error": describe(error)}
        print(json.dumps(answer, default=plain), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
