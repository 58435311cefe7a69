import { succeeds } from '../application.ts';
import { arrivalsIn, textIn, textOf } from '../destinations.ts';
import { checkAnnounced } from './announcements.ts';
import { checkHasDeadCopy, isDeadOrBehindDead } from './leftovers.ts';
import { checkPromise } from './promise.ts';

const hasEnded = ({ accepted, compensated, discarded }) => accepted || compensated || discarded;

/**
 * Follows what committed transactions sent and published. Each is accepted in order, or else it is refused, and then
 * compensated by `finalClientRetry`, dead, or discarded on somebody's command.
 */
export class SendOracle {
  #sim;
  /** By id, in the order that they committed. */
  #sends = new Map();
  /** The records of sends that were refused, or that wait behind one that was. By the record's id. */
  #records = new Map();

  constructor(sim) {
    this.#sim = sim;
  }

  /** The sends that have a record, for an operator to act on. */
  get stored() {
    return [...this.#records.values()];
  }

  sawCommitted(sent, sender) {
    for (const send of sent) {
      checkPromise(2, !this.#sends.has(send.id), `${send.name} has the id of another send`);
      this.#sends.set(send.id, { ...send, text: textOf(send), senderId: sender.id, group: sender.group });
    }
  }

  /** A queue, bus or topic has answered a process. `arrival` is what it was given. */
  sawAnswer(process, arrival, { status, reason }) {
    const send = this.#sends.get(arrival.id);
    checkPromise(2, send, `${arrival.text.slice(0, 20)} was sent, and no commit had staged it under that id`);
    checkPromise(7, arrival.text === send.text && arrival.to === send.to, `${send.name} was not sent as it was staged`);
    if (status === 'refused') send.refusal = reason;
    if (status !== 'sent') return;
    if (!send.accepted) this.#checkOvertakesNone(send);
    send.accepted = true;
    send.lastSenderInvokedAt = Math.max(send.lastSenderInvokedAt ?? 0, process.invokedAt);
    this.#checkIsNotSentAndCompensated(send);
  }

  /** `errand` is the stored name of `pendingHook`. */
  sawRecord({ id, destination, history, errand: pendingHook }) {
    const record = this.#records.get(id) ?? (destination && this.#sawNewRecord(id, destination));
    if (!record) return;
    const { send } = record;
    const awaitsHook = pendingHook?.type === 'compensate';
    if (awaitsHook && !record.awaitsHook) send.refusalStoredAt = this.#sim.ports.clock.now();
    record.awaitsHook = awaitsHook;
    const known = record.history.length;
    record.history = history;
    for (let index = known; index < history.length; index++)
      this.#sawHistory(record, history[index], history[index - 1]);
  }

  /** `finalClientRetry` has been called. Returns the send that it is for. */
  sawHookRun({ message, to, senderId, error }, tx) {
    const { send } = this.#records.get(tx.id) ?? {};
    this.#sim.oracle.reportLater(() => {
      checkPromise(3, send?.refusal, `finalClientRetry ran for ${send?.name ?? tx.id}, which was never refused`);
      const given = JSON.stringify([textIn(send.kind, message.body), to, senderId, error.name, error.message]);
      const wanted = JSON.stringify([send.text, send.to, send.senderId, send.refusal.name, send.refusal.message]);
      checkPromise(7, given === wanted, `finalClientRetry was told ${given.slice(-200)} of ${send.name}`);
    });
    return send;
  }

  sawCompensation({ recordId, behaviour, sent }) {
    const { send } = this.#records.get(recordId);
    const { name } = send;
    checkPromise(2, !send.compensated, `${name} was compensated twice`);
    checkPromise(2, !send.discarded, `${name} was compensated after it was discarded`);
    checkPromise(2, succeeds(behaviour), `${name} was compensated by a run that did "${behaviour}"`);
    send.compensated = true;
    this.#checkIsNotSentAndCompensated(send);
    this.sawCommitted(sent, { id: recordId });
  }

  checkWhenIdle(records) {
    const { oracle, ports, schedule } = this.#sim;
    const arrived = new Set(arrivalsIn(ports, schedule).map(({ id }) => id));
    for (const send of this.#sends.values()) {
      const { id, name, accepted } = send;
      checkPromise(1, !accepted || arrived.has(id), `${name} was dropped as a duplicate of another send`);
      if (hasEnded(send)) continue;
      const record = records.find(({ destination }) => destination?.id === id);
      const mayWait = oracle.queueOn ? isDeadOrBehindDead(record, records) : record;
      checkPromise(1, mayWait, `the send ${name} is ${record?.status ?? 'lost'}`);
    }
    for (const { id, send, history } of this.#records.values()) {
      const record = records.find((record) => record.id === id);
      checkHasDeadCopy(send.name, record, ports);
      checkAnnounced({ name: send.name, id, history }, ports);
    }
  }

  checkAllEnded() {
    for (const send of this.#sends.values()) checkPromise(1, hasEnded(send), `the send ${send.name} never ended`);
  }

  #sawNewRecord(id, destination) {
    const send = this.#sends.get(destination.id);
    checkPromise(2, !send.hasRecord, `${send.name} has two records`);
    send.hasRecord = true;
    this.#records.set(id, { id, send, history: [] });
    return this.#records.get(id);
  }

  #sawHistory({ send, mayBeDiscarded }, { type, kind }, previous) {
    const { oracle, schedule } = this.#sim;
    const { name } = send;
    if (type !== 'erased') oracle.count(`send ${type}`);
    if (type === 'compensated')
      checkPromise(2, send.compensated, `${name} is compensated, and its hook has not committed`);
    if (type === 'committed') checkPromise(1, send.accepted, `${name} is noted as sent, and was not`);
    if (type === 'moved') send.discarded = false;
    if (type === 'discarded') {
      checkPromise(1, mayBeDiscarded, `${name} was discarded on nobody's command`);
      Object.assign(send, { discarded: true, wasDiscarded: true });
    }
    if (type === 'died' && kind === 'undeliverable') {
      checkPromise(3, send.refusal, `${name} died, and was never refused`);
      const hasHook = schedule.exceptionClass && schedule.finalClientRetry;
      checkPromise(1, !hasHook || previous?.type === 'hook-failed', `${name} died before finalClientRetry had failed`);
    }
  }

  /** A bus keeps no order, and neither does a standard application. A discarded send goes last if it is replayed. */
  #checkOvertakesNone(send) {
    if (!send.group || !send.to.endsWith('.fifo') || send.wasDiscarded) return;
    for (const other of this.#sends.values()) {
      if (other === send) return;
      const isAhead = other.group === send.group && other.to === send.to && !hasEnded(other) && !other.wasDiscarded;
      checkPromise(5, !isAhead, `${send.name} was sent before ${other.name}`);
    }
  }

  /** An invocation that had read the send before its refusal was stored cannot be stopped from sending it. */
  #checkIsNotSentAndCompensated({ name, compensated, lastSenderInvokedAt, refusalStoredAt }) {
    if (!compensated || lastSenderInvokedAt === undefined) return;
    checkPromise(2, lastSenderInvokedAt <= refusalStoredAt, `${name} was both compensated and sent`);
  }
}
