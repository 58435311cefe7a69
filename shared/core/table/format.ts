import { blankConversation } from '../conversation/backlog.ts';
import type { Origin, Payload } from '../message/message.ts';
import { UnknownFormatError } from '../model/errors.ts';
import type {
  Admitted,
  Backlog,
  BacklogEntry,
  Circuit,
  CircuitFlag,
  Claim,
  ConversationItem,
  Destination,
  Effect,
  HistoryEntry,
  Item,
  MessageRecord,
  OnceStep,
  OpenCircuit,
  PayloadItem,
  PayloadRef,
  PendingHook,
  PlayerHealth,
  QueueSwitch,
  Receipt,
  ReleaseOwner,
  Resuming,
  ShardsInUse,
  StoppedMappings,
  SweepLease,
  Ticket,
} from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import { type Codec, fields, listOf } from './codec.ts';
import type { ConversationSummary, IndexedStatus, MessageSummary, Summaries } from './status-index.ts';

// The names on the right are the stored format, and never change. Those on the left are the code's, and may.

/**
 * On every item, so that code from before a change of format stops instead of misreading it. An item that format 1
 * can express is still written as that, so that old and new players can share the happy path during a deploy.
 */
export const FORMATS = { oldest: 1, newest: 2 } as const;

export function formatOf(item: Item): number {
  if (item.type === 'record' || item.type === 'circuit' || (item.type === 'conversation' && item.timers)) return 2;
  const isNew = (effect: Effect) => effect.type === 'cancel-timer' || (effect.type === 'send' && effect.to.service);
  return 'outbox' in item && item.outbox.some(isNew) ? 2 : 1;
}

const reason: Codec<Reason> = fields<Reason>({
  name: 'name',
  code: 'code',
  message: 'message',
  stack: 'stack',
  cause: ['cause', { encode: (cause) => reason.encode(cause), decode: (cause) => reason.decode(cause) }],
});

/** An attribute is stored as Lambda presents it. */
const PAYLOAD = { body: 'body', attributes: 'attributes' } as const;
const PAYLOAD_REF = { key: 'key', large: 'large', digest: 'digest' } as const;
const DESTINATION = {
  service: 'service',
  queueUrl: 'queueUrl',
  conversation: 'conversation',
  group: 'group',
  traceHeader: 'traceHeader',
  senderId: 'senderId',
  senderComponent: 'senderComponent',
} as const;

const effect = fields<Effect>({
  type: 'type',
  // An event is stored as it is published.
  event: 'event',
  ticket: ['ticket', fields<Ticket>({ id: 'id', conversation: 'conversation', circuit: 'circuit', ticketId: 'turn' })],
  rung: 'rung',
  dueAt: 'dueAt',
  id: 'id',
  to: ['to', fields<Destination>(DESTINATION)],
  payload: ['payload', fields<Payload | PayloadRef>({ ...PAYLOAD, ...PAYLOAD_REF })],
  key: 'key',
});

const VERSIONED = {
  type: 'type',
  version: 'version',
  updatedAt: 'updatedAt',
  outbox: ['outbox', listOf(effect)],
  supervisorVisits: 'nudges',
} as const;

const historyEntry = fields<HistoryEntry>({
  type: 'type',
  at: 'at',
  attempt: 'attempt',
  queue: 'queue',
  error: ['error', reason],
  from: 'from',
  to: 'to',
  by: 'by',
  hook: 'hook',
  kind: 'kind',
  reason: 'reason',
  entries: 'entries',
});

const MESSAGE = {
  ...VERSIONED,
  id: 'id',
  status: 'status',
  fingerprint: 'fingerprint',
  conversation: 'conversation',
  history: ['history', listOf(historyEntry)],
} as const;

const record = fields<MessageRecord>({
  ...MESSAGE,
  origin: [
    'origin',
    fields<Origin>({
      sqsMessageId: 'sqsMessageId',
      sender: 'sender',
      sentAt: 'sentAt',
      sequence: 'sequence',
      group: 'group',
      traceHeader: 'traceHeader',
    }),
  ],
  component: 'component',
  position: 'position',
  payload: ['payload', fields<PayloadRef>(PAYLOAD_REF)],
  original: ['original', fields<PayloadRef>(PAYLOAD_REF)],
  destination: ['destination', fields<Destination & { id: string }>({ ...DESTINATION, id: 'id' })],
  rung: 'rung',
  attempts: 'attempts',
  attemptsOnRung: 'attemptsOnRung',
  epoch: 'epoch',
  dueAt: 'dueAt',
  pendingHook: [
    'errand',
    fields<PendingHook>({ type: 'type', tries: 'tries', dueAt: 'dueAt', from: 'from', kind: 'kind' }),
  ],
  ticketId: 'turn',
  claim: ['claim', fields<Claim>({ token: 'token', until: 'until', alone: 'alone' })],
  suspect: 'suspect',
  uncertain: 'uncertain',
  error: ['error', reason],
  stack: ['stack', fields<PayloadRef>(PAYLOAD_REF)],
  steps: ['steps', listOf(fields<OnceStep>({ name: 'name', done: 'done', result: 'result' }))],
  pausedAt: 'pausedAt',
  reruns: 'reruns',
  timer: ['timer', fields<MessageRecord['timer']>({ conversation: 'conversation' })],
  deferredSince: 'deferredSince',
  hookError: ['hookError', reason],
  deathKind: 'deathKind',
  closedAt: 'closedAt',
  resentAs: 'resentAs',
});

const backlog = fields<Backlog>({
  head: 'head',
  tail: 'tail',
  length: 'length',
  abandonedBefore: 'abandonedBefore',
  releasing: 'releasing',
  owner: ['owner', fields<ReleaseOwner>({ token: 'token', until: 'until' })],
});

const conversation = fields<ConversationItem>({
  ...VERSIONED,
  handle: 'handle',
  state: 'state',
  revision: 'revision',
  peer: 'peer',
  backlog: ['line', backlog],
  timers: ['timers', listOf(fields<{ id: string; dueAt: number }>({ id: 'id', dueAt: 'dueAt' }))],
  heldSince: 'heldSince',
  hasBlockedSends: 'hasSidings',
  blockedSends: 'blockedSends',
  sender: 'sender',
  admitted: [
    'admitted',
    fields<Admitted>({ sqsMessageId: 'sqsMessageId', sequence: 'sequence', sentAt: 'sentAt', recent: 'recent' }),
  ],
  // Its error is stored as it is published.
  ended: [
    'ended',
    fields<ConversationItem['ended']>({ at: 'at', until: 'until', by: 'by', error: 'error', peer: 'peer' }),
  ],
});

const queueSwitch = fields<QueueSwitch>({
  ...VERSIONED,
  copy: 'copy',
  on: 'on',
  epoch: 'epoch',
  circuits: ['circuits', listOf(fields<CircuitFlag>({ name: 'name', open: 'open', watchedUntil: 'watchedUntil' }))],
  changed: [
    'changed',
    fields<QueueSwitch['changed']>({ at: 'at', by: 'by', reason: 'reason', messageId: 'messageId' }),
  ],
});

const openCircuit = fields<OpenCircuit>({
  at: 'at',
  by: 'by',
  reason: 'reason',
  error: ['error', reason],
  lastProbe: ['lastProbe', fields<OpenCircuit['lastProbe']>({ at: 'at', id: 'id', error: ['error', reason] })],
  probed: ['probed', fields<OpenCircuit['probed']>({ newest: 'newest', last: 'last' })],
});

const wave = fields<Resuming['wave']>({ size: 'size', at: 'at', upTo: 'upTo' });

const circuit = fields<Circuit>({
  ...VERSIONED,
  name: 'name',
  lastSuccessAt: 'lastSuccessAt',
  failures: 'failures',
  parked: 'parked',
  lastError: ['lastError', reason],
  gaveUp: 'gaveUp',
  open: ['open', openCircuit],
  resuming: ['resuming', fields<Resuming>({ since: 'since', wave: ['wave', wave], succeeded: 'succeeded' })],
  dueAt: 'dueAt',
  ticketId: 'turn',
});

/** Each message copies its conversation several times, and V8 copies far faster when the copy gains no field. */
const withEveryField = ({ encode, decode }: Codec<ConversationItem>): Codec<ConversationItem> => ({
  encode,
  decode: (stored) => Object.assign(blankConversation(''), decode(stored)),
});

const ITEMS: { readonly [Type in Item['type']]: readonly [storedType: string, Codec<Extract<Item, { type: Type }>>] } =
  {
    receipt: ['receipt', fields<Receipt>(MESSAGE)],
    record: ['record', record],
    payload: [
      'payload',
      fields<PayloadItem>({ type: 'type', key: 'key', payload: ['payload', fields<Payload>(PAYLOAD)] }),
    ],
    conversation: ['conversation', withEveryField(conversation)],
    'backlog-entry': ['slot', fields<BacklogEntry>({ type: 'type', handle: 'handle', position: 'position', id: 'id' })],
    switch: ['switch', queueSwitch],
    circuit: ['circuit', circuit],
    mappings: ['mappings', fields<StoppedMappings>({ ...VERSIONED, stopped: 'stopped' })],
    sweep: ['sweep', fields<SweepLease>({ ...VERSIONED, until: 'until', recheck: 'recheck' })],
    player: [
      'player',
      fields<PlayerHealth>({
        ...VERSIONED,
        startError: ['startError', reason],
        stalledSince: 'stalledSince',
        rescuing: 'rescuing',
      }),
    ],
    shards: ['shards', fields<ShardsInUse>({ ...VERSIONED, count: 'count', cursor: 'cursor' })],
  };

const BY_STORED_TYPE = new Map(
  Object.entries(ITEMS).map(([type, [storedType, codec]]) => [storedType, { type, codec }]),
);

export function encodeItem(item: Item): string {
  const [type, codec]: readonly [string, Codec<Item>] = ITEMS[item.type];
  return JSON.stringify(Object.assign(codec.encode(item), { type }));
}

export function decodeItem(data: string): Item {
  const stored = JSON.parse(data);
  const known = BY_STORED_TYPE.get(stored.type);
  if (!known) throw new UnknownFormatError(`An item has the unknown type ${stored.type}. Upgrade sqs-antidote.`);
  return Object.assign(known.codec.decode(stored), { type: known.type }) as Item;
}

const summary = fields<MessageSummary | ConversationSummary>({
  id: 'id',
  status: 'status',
  rung: 'rung',
  attempts: 'attempts',
  sentAt: 'sentAt',
  lastAt: 'lastAt',
  dueAt: 'dueAt',
  waitingSince: 'waitingSince',
  component: 'component',
  conversation: 'conversation',
  kind: 'kind',
  error: ['error', reason],
  failedAt: 'failedAt',
  discarded: ['discarded', fields<MessageSummary['discarded']>({ at: 'at', by: 'by', reason: 'reason' })],
  ended: ['ended', fields<ConversationSummary['ended']>({ at: 'at', by: 'by', error: 'error' })],
  handle: 'handle',
  since: 'since',
  length: 'length',
});

export const encodeSummary = (given: Summaries[IndexedStatus]): string => JSON.stringify(summary.encode(given));

export const decodeSummary = <Status extends IndexedStatus>(data: string) =>
  summary.decode(JSON.parse(data)) as Summaries[Status];
