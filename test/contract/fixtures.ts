import { randomUUID } from 'node:crypto';
import type { Announcement } from '../../shared/core/model/events.ts';
import { FRESH, type Item, type MessageRecord, type Receipt } from '../../shared/core/model/items.ts';
import { DEFAULTS, MINUTE, type Settings, timeoutsWithin } from '../../shared/core/model/settings.ts';
import { rowOf } from '../../shared/core/table/rows.ts';
import type { Action } from '../../shared/core/table/transaction.ts';
import type { SendEntry } from '../../shared/ports.ts';

export const SETTINGS: Settings = {
  ...DEFAULTS,
  ...timeoutsWithin(MINUTE),
  playerTimeoutMs: MINUTE,
  application: 'Ports',
  ladder: { inputAttempts: 3, attemptsPerQueue: 3, retryQueues: [{ queue: 0, delayMs: MINUTE }], jitter: 0 },
  indexShards: 1,
  connections: {},
};

/** Now, so that no time to live has passed. */
export const NOW = Date.now();

export const receipt = (id: string, version = 'v1'): Receipt => ({
  ...FRESH,
  type: 'receipt',
  id,
  status: 'committed',
  version,
  updatedAt: NOW,
});

export const record = (id: string, changes: Partial<MessageRecord> = {}): MessageRecord => ({
  ...FRESH,
  type: 'record',
  id,
  version: 'v1',
  status: 'waiting',
  origin: { sqsMessageId: 'sqs', sender: 'sender', sentAt: NOW },
  payload: { key: 'key', large: false, digest: 'digest' },
  rung: 'input',
  attempts: 1,
  attemptsOnRung: 1,
  dueAt: NOW,
  history: [],
  ...changes,
});

export const put = (item: Item, expect?: string): Action => ({ type: 'put', row: rowOf(item, SETTINGS), expect });

export const sendEntry = (body: string, rest: Omit<SendEntry, 'payload'> = { delayMs: 0 }): SendEntry => ({
  payload: { body, attributes: {} },
  ...rest,
});

export const inGroup = (group: string, body: string, deduplicationId = body): SendEntry =>
  sendEntry(body, { fifo: { group, deduplicationId } });

export const announcement = (by = 'ada'): Announcement => ({
  'detail-type': 'Queue Enabled',
  detail: { formatVersion: 1, eventId: randomUUID(), application: SETTINGS.application, by },
});

export const times = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index));
