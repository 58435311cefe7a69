import { DAY, SECOND } from './settings.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

export const SQS = {
  maxDelayMs: 900 * SECOND,
  maxRetentionMs: 14 * DAY,
  maxBytes: MIB,
  maxAttributes: 10,
  maxBatch: 10,
} as const;

export const DYNAMODB = {
  maxActions: 100,
  maxTransactionBytes: 4 * MIB,
  maxItemBytes: 400 * KIB,
  maxDepth: 32,
} as const;

export const EVENTBRIDGE = { maxBatch: 10 } as const;

export const LIMITS = {
  /** Ten of a transaction's hundred actions are kept for our own items. */
  writesPerMessage: 90,
  sendsPerMessage: 100,
  /** SQS cannot delete by id, so removing one copy means reading them all. The table has every dead message. */
  deadQueueCopies: 2000,
  /** The steps of `tx.once` and their results are part of the message's record. */
  stepsPerMessage: 50,
  stepResultsBytes: 64 * KIB,
  rerunsPerAttempt: 20,
  longestDelayMs: 365 * DAY,
  idLength: 256,
  stateBytes: 256 * KIB,
  /** Of state and of a recorder's arguments. Copying a value nested a few thousand deep overflows the stack. */
  jsonDepth: 500,
  endDescriptionLength: 3000,
  /** Above this a payload goes to S3, where a write costs far less than in a transaction. */
  inlinePayloadBytes: 32 * KIB,
  /** SQL Server Service Broker also disables a queue after five rollbacks. */
  rollbacksBeforeDisabling: 5,
  /** Tries at running `beforeMove`, and at reaching the exception class: eight span about half an hour. */
  hookTries: { beforeMove: 3, compensate: 8 },
  /** How far two machines' clocks may disagree without a live claim being taken for a crash. */
  clockSkewMs: 2 * SECOND,
} as const;
