import { admit } from '../../../shared/core/lifecycle/admission.ts';
import { arrivalOf } from '../../../shared/core/message/arrival.ts';
import { withHeader } from '../../../shared/core/message/wire.ts';
import { DEFAULTS, timeoutsWithin } from '../../../shared/core/model/settings.ts';
import { buildLadder } from '../../../shared/core/retry/ladder.ts';

export const NOW = 1_000_000;

export const contextWith = (settings = {}) => ({
  now: NOW,
  random: 0,
  token: 'token',
  settings: {
    ...DEFAULTS,
    ...timeoutsWithin(60_000),
    application: 'Bank',
    playerTimeoutMs: 60_000,
    ladder: buildLadder(),
    connections: {},
    ...settings,
  },
});

export const arrival = ({ id = 'payment', body = 'pay 5', sqsMessageId = 'sqs-1', sentAt = 0 } = {}) =>
  arrivalOf({
    payload: withHeader({ body, attributes: {} }, { id }),
    origin: { sqsMessageId, sender: 'sender', sentAt },
    conversation: undefined,
  });

/** The record of `arrival()`, due now on the input queue. */
export const record = (fields = {}) => ({ ...admit(arrival(), undefined, contextWith()).message, ...fields });
