// The SDK loses the value of a received attribute named `__proto__`. `JSON.parse` keeps it.
import { buffer } from 'node:stream/consumers';
import type { Message, ReceiveMessageCommand } from '@aws-sdk/client-sqs';

interface Response {
  body: Parameters<typeof buffer>[0] | Uint8Array;
}

type SentAttributes = Record<string, { DataType: string; StringValue?: string; BinaryValue?: string }>;

/** The client reuses the first command's middleware for later ones, so it must keep nothing of one call. */
export function keepingAllAttributes(command: ReceiveMessageCommand): ReceiveMessageCommand {
  // This one runs before the SDK has read the response, and makes its body readable twice.
  command.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as Response;
      if (!(response.body instanceof Uint8Array)) response.body = await buffer(response.body);
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );
  command.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      restoreAttributes(result.output.Messages ?? [], (result.response as Response).body as Uint8Array);
      return result;
    },
    { step: 'build' },
  );
  return command;
}

function restoreAttributes(messages: readonly Message[], response: Uint8Array): void {
  if (messages.every(({ MessageAttributes = {} }) => Object.values(MessageAttributes).every(Boolean))) return;
  const sent: { MessageAttributes?: SentAttributes }[] = JSON.parse(Buffer.from(response).toString()).Messages;
  for (const [index, message] of messages.entries()) {
    const attributes = Object.entries(sent[index]?.MessageAttributes ?? {}).map(([name, { BinaryValue, ...rest }]) => [
      name,
      { ...rest, BinaryValue: BinaryValue ? Buffer.from(BinaryValue, 'base64') : undefined },
    ]);
    message.MessageAttributes = Object.fromEntries(attributes);
  }
}
