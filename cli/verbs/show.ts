import { type Attribute, describeOneError, type Payload, type Reason } from '../../shared/operator/browser.ts';
import { hexDump, type MessageDetail, type OnceStep, readableBody } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { indented, timestamp } from '../output/format.ts';
import { describeEntry } from '../output/history.ts';
import { facts, table } from '../output/table.ts';
import { line } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

export async function show(session: Session, app: string, id: string): Promise<Exit> {
  const message = await session.operator(app).show(id);
  await session.answer(message, () => describeMessage(app, message));
  return 'ok';
}

export function describeMessage(app: string, message: MessageDetail): string[] {
  const { status, kind, sentAt, dueAt, body, attributes = {}, original, history, steps = [], destination } = message;
  return [
    ...facts({
      Id: message.id,
      Status: kind ? `${status} (${kind})` : status,
      Queue: message.queue,
      Component: message.component,
      Conversation: message.conversation,
      Sender: message.sender,
      'Sent by message': destination?.senderId,
      'Goes to': destination && `${destination.type} ${destination.to ?? app}`,
      Sent: sentAt === undefined ? undefined : timestamp(sentAt),
      Attempts: message.attempts?.toString(),
      [status === 'scheduled' ? 'Due' : 'Next attempt']: dueAt === undefined ? undefined : timestamp(dueAt),
    }),
    ...section('Last error', chain(message.error)),
    ...section('Error in the exception class or hook', chain(message.hookError)),
    ...section('Steps', steps.map(describeStep)),
    ...section(
      'History',
      history.length > 0
        ? table(
            [],
            history.map((entry) => [timestamp(entry.at), describeEntry(app, entry)]),
          )
        : [],
    ),
    ...(body === undefined ? ['', 'The body is no longer kept.'] : describePayload({ body, attributes }, '')),
    ...(original ? describePayload(original, ' as first sent') : []),
  ];
}

const describeStep = ({ name, done, result = 'no result' }: OnceStep) =>
  line(`${name}: ${done ? `done, with ${result}` : 'started and not finished, so it may have had its effect'}`);

const section = (title: string, lines: readonly string[]) =>
  lines.length > 0 ? ['', title, ...lines.flatMap(indented)] : [];

function chain(error: Reason | undefined, lead = ''): string[] {
  if (!error) return [];
  return [
    lead + line(describeOneError(error)),
    ...(error.stack ? [error.stack] : []),
    ...chain(error.cause, 'Caused by '),
  ];
}

const KINDS = { json: 'JSON', xml: 'XML', text: 'text', binary: 'binary' };

function describePayload({ body, attributes }: Payload, when: string): string[] {
  const whole = readableBody(body);
  const { kind, text, bytes } = whole.unwrapped ?? whole;
  const { sns, event, id, attributes: published = {} } = whole.unwrapped ?? {};
  const size = counted(bytes, 'byte');
  return [
    ...section(`Attributes${when}`, Object.entries(attributes).flatMap(describeAttribute)),
    ...(whole.unwrapped
      ? section(`Wrapping${when} (--json has the whole body)`, [
          ...facts({
            'SNS topic': sns?.topicArn,
            Subject: sns?.subject,
            Event: event?.detailType,
            Source: event?.source,
            Time: event?.time,
            Id: id,
          }),
          ...Object.entries(published).flatMap(describeAttribute),
        ])
      : []),
    ...(kind === 'empty'
      ? ['', `Body${when}: empty${bytes > 0 ? `, but for ${size} of white space` : ''}`]
      : section(`Body${when} (${KINDS[kind]}, ${size})`, [text])),
  ];
}

function describeAttribute([name, { dataType, stringValue = '', binaryValue }]: [string, Attribute]): string[] {
  const heading = line(`${name} (${dataType}): ${stringValue}`).trimEnd();
  return binaryValue === undefined ? [heading] : [heading, ...indented(hexDump(Buffer.from(binaryValue, 'base64')))];
}
