"""Usage: launcher.py PORT LOG_FILE

Serves MiniStack on loopback, with the few fixes that our tests need. Port 0 means any free one.
Prints the endpoint once requests are taken; all later output goes to the log.
"""

import asyncio
import os
import re
import socket
import sys
import threading

POLL_SECONDS = 0.1


def poll_more_often():
    """A send wakes the mappings, but a delay or a visibility timeout that runs out is seen up to 1 s late."""
    from ministack.services import lambda_svc

    wake = lambda_svc._esm_wake
    wake.wait = lambda _timeout: threading.Event.wait(wake, POLL_SECONDS)


def refuse_malformed_transactions():
    """MiniStack refuses these in a single write, but in a transaction it accepts them or merely cancels."""
    from ministack.services import dynamodb

    def refusal(message):
        return dynamodb.error_response_json("ValidationException", message, 400)

    def key_error(table, kind, action):
        given = action.get("Item" if kind == "Put" else "Key") or {}
        missing = [name for name in (table["pk_name"], table["sk_name"]) if name and name not in given]
        if missing:
            return refusal(f"One or more parameter values were invalid: Missing the key {missing[0]} in the item")
        return None

    def update_error(table, action):
        expression = action["UpdateExpression"]
        first_word = expression.split()[0]
        if not re.match(r"(SET|ADD|REMOVE|DELETE)\b", first_word, re.IGNORECASE):
            return refusal(f'Invalid UpdateExpression: Syntax error; token: "{first_word}"')
        values, names = action.get("ExpressionAttributeValues", {}), action.get("ExpressionAttributeNames", {})
        targets = set()
        try:
            dynamodb._apply_update_expression(action["Key"], expression, values, names, targets)
        except ValueError as error:
            # The other errors depend on the stored item, which this dry run does not have.
            if "reserved keyword" in str(error):
                return refusal(str(error))
        return dynamodb._key_attribute_update_error(table, targets)

    own_checks = dynamodb._transact_write_action_error

    def all_checks(kind, action):
        error = own_checks(kind, action)
        table = dynamodb._tables.get(action.get("TableName")) if isinstance(action, dict) else None
        if error or not table:
            return error
        error = key_error(table, kind, action)
        return error or (update_error(table, action) if action.get("UpdateExpression") else None)

    dynamodb._transact_write_action_error = all_checks


def keep_trace_headers_in_batches():
    """MiniStack keeps AWSTraceHeader for SendMessage, but drops it from the entries of SendMessageBatch."""
    from ministack.services import sqs

    send_batch, send_one = sqs._HANDLERS["SendMessageBatch"], sqs._act_send_message
    batch = threading.local()

    def send_batch_noting_entries(data, queue_url):
        batch.entries = iter(data.get("Entries", []))
        try:
            return send_batch(data, queue_url)
        finally:
            batch.entries = None

    def send_next_entry(data, *rest):
        if getattr(batch, "entries", None):
            data = {**data, "MessageSystemAttributes": next(batch.entries).get("MessageSystemAttributes")}
        return send_one(data, *rest)

    sqs._HANDLERS["SendMessageBatch"], sqs._act_send_message = send_batch_noting_entries, send_next_entry


def listen(port):
    """Binding here, rather than being told a port that was free a moment ago, lets runs start side by side."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno)
        sys.exit(f"The emulator cannot listen on port {port} ({reason}): set EMULATOR_PORT to a free one.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def send_output_to(log_file):
    """Returns what was stdout."""
    stdout = os.fdopen(os.dup(1), "w")
    with open(log_file, "a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    return stdout


def main(port, log_file):
    listener = listen(int(port))
    _, port = listener.getsockname()
    stdout = send_output_to(log_file)

    # MiniStack reads its settings as it is imported.
    os.environ["GATEWAY_PORT"] = str(port)
    from hypercorn.asyncio import serve
    from hypercorn.config import Config
    from ministack.app import app

    poll_more_often()
    refuse_malformed_transactions()
    keep_trace_headers_in_batches()

    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.keep_alive_timeout = 75  # MiniStack's own; at hypercorn's 5 s, the SDK's idle sockets get reset.
    print(f"http://127.0.0.1:{port}", file=stdout, flush=True)
    asyncio.run(serve(app, config))


if __name__ == "__main__":
    main(*sys.argv[1:])
