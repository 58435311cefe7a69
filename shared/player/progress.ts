import type { ConversationItem } from '../core/model/items.ts';
import { MINUTE, SECOND } from '../core/model/settings.ts';
import type { Delivery, Ports } from '../ports.ts';

/** How far one message has got, and so what becomes of the SQS message that triggered it. */
export type Progress =
  /** The SQS message may be deleted. */
  | 'done'
  /** The items have changed, so triage must choose again. */
  | 'again'
  | ComeBack;

/** The SQS message must come back: after so long, or else after its visibility timeout. */
export interface ComeBack {
  readonly afterMs?: number;
}

/** This invocation has no time left for it. */
export const NO_TIME: ComeBack = { afterMs: 0 };

/** Another lane of this batch takes it over. */
export const REGROUPED: ComeBack = {};

/** The longest wait before a message checks again on another player, or on a queue that is off. */
export const RECHECK_MS = 10 * SECOND;

/** About as long as the rest of a release takes with quick handlers. */
export const afterRelease = (conversation: ConversationItem | undefined): ComeBack => ({
  afterMs: Math.min(SECOND + 10 * (conversation?.backlog.length ?? 0), RECHECK_MS),
});

/** Soon, and spread over a time that doubles with each receive, so that the crowd on a hot item thins out. */
export function afterContention({ chance }: Ports, delivery: Delivery | undefined): ComeBack {
  return { afterMs: SECOND + chance.random() * Math.min(2 ** (delivery?.receiveCount ?? 1) * SECOND, MINUTE) };
}
