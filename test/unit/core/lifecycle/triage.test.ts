import { expect, test } from 'vitest';
import { blankConversation, withBacklog } from '../../../../shared/core/conversation/backlog.ts';
import { triage } from '../../../../shared/core/lifecycle/triage.ts';
import { blankSwitch } from '../../../../shared/core/retry/queue-switch.ts';
import { arrival, NOW, record } from '../fixtures.ts';

const first = { arrival: arrival() };
const redelivery = { ...first, redelivered: true };
const resend = { arrival: arrival({ sqsMessageId: 'sqs-2', sentAt: NOW }) };
const otherBody = { arrival: arrival({ sqsMessageId: 'sqs-2', body: 'pay 6' }) };
const ticket = { ticket: { ticketId: 'current' } };

const stored = (fields = {}, conversation = undefined) => ({ message: record(fields), conversation });
const claimed = (until, alone) => stored({ claim: { token: 'other', until, alone } });
const receipt = { message: { type: 'receipt', status: 'committed', fingerprint: arrival().fingerprint() } };
const dead = stored({ status: 'dead', closedAt: NOW - 1 });
const due = { ticketId: 'current', dueAt: NOW, updatedAt: 0 };
const held = withBacklog(blankConversation('account'), { tail: 2, length: 2 });
const ended = { ...blankConversation('account'), ended: { until: NOW + 1 } };
const abandoned = withBacklog(held, { abandonedBefore: 2 });

test.each([
  ['a first delivery', 'play', {}, first],
  ['a redelivery that left no item', 'claim', {}, redelivery],
  ['a new message in a held conversation', 'park', { conversation: held }, first],
  ['a new message in an ended conversation', 'discard', { conversation: ended }, first],
  ['a duplicate of a committed message', 'nothing', receipt, resend],
  ['a different body under a used id', 'use-sqs-id', receipt, otherBody],
  ["that body, once it goes by SQS's id", 'id-conflict', {}, { arrival: { ...otherBody.arrival, takenId: 'payment' } }],
  ['a ticket with no record', 'nothing', {}, ticket],
  ['the first delivery of the current ticket', 'play', stored(due), ticket],
  ['a redelivery of it', 'claim', stored(due), { ...ticket, redelivered: true }],
  ['a ticket that comes after the grace', 'claim', stored({ ...due, dueAt: NOW - 60_000 }), ticket],
  ["the supervisor's ticket", 'claim', stored({ ...due, supervisorVisits: 1 }), ticket],
  ['a replaced ticket for a message that is due', 'nothing', stored({ ...due, ticketId: 'newer' }), ticket],
  ['a duplicate of a paused message', 'nothing', stored({ status: 'paused' }), resend],
  [
    'a new message during a release',
    'wait-for-release',
    { conversation: withBacklog(held, { releasing: true }) },
    first,
  ],
  ['a ticket for a suspect', 'claim-alone', stored({ suspect: true }), ticket],
  ['an early ticket', 'resend-ticket', stored({ dueAt: NOW + 1, ticketId: 'current' }), ticket],
  ['an early ticket that was replaced', 'nothing', stored({ dueAt: NOW + 1, ticketId: 'newer' }), ticket],
  ["another player's live claim", 'come-back', claimed(NOW + 1, false), ticket],
  ['an expired claim', 'claim-alone', claimed(NOW, false), ticket],
  ['an expired claim that was taken alone', 'count-crash', claimed(NOW, true), ticket],
  ['a message whose rollbacks disabled the queue', 'come-back', stored({ epoch: 0, attemptsOnRung: 5 }), ticket],
  ['a parked message at the head', 'play', stored({ status: 'parked', position: 0 }, held), {}],
  ['a parked message behind the head', 'nothing', stored({ status: 'parked', position: 1 }, held), {}],
  ['a message whose conversation ended while it waited', 'discard', stored({ position: 0 }, abandoned), ticket],
  ['a redelivery of a dead message', 'nothing', dead, redelivery],
  ['a dead message that is sent again', 'replay', dead, resend],
])('%s: %s', (_, step, state, trigger) => {
  expect(
    triage(
      state,
      { id: 'payment', redelivered: false, ...trigger },
      { queueSwitch: blankSwitch(0), now: NOW, settings: { graceMs: 60_000 } },
    ),
  ).toBe(step);
});
