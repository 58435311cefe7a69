import assert from 'node:assert/strict';
import { LEDGER, succeeds } from '../application.ts';
import { checkAnnounced } from './announcements.ts';
import { AttemptOracle } from './attempts.ts';
import { CircuitOracle } from './circuit.ts';
import { ConversationOracle } from './conversations.ts';
import { checkHasDeadCopy, checkNothingIsLeft, isDeadOrBehindDead } from './leftovers.ts';
import { LoadOracle } from './load.ts';
import { checkPromise } from './promise.ts';
import { ReadOracle } from './reads.ts';
import { SendOracle } from './sends.ts';
import { StepOracle } from './steps.ts';
import { TimerOracle } from './timers.ts';

/**
 * Watches a simulation from outside, and checks the promises. It shares no rule with the core. This class follows each
 * message to its end, and passes each commit on to the oracles beside it, which check one feature each.
 */
export class Oracle {
  /** In the order that they were sent. */
  messages = [];
  queueOn = true;
  /** How often each kind of thing happened, so that a test can see that the schedules reach it. */
  seen = {};
  #sim;
  #violation;
  #lastError;
  #byName = new Map();
  #byId = new Map();
  #editedBodies = new Set();
  #hadCrashOrQueueOff = false;

  constructor(sim) {
    this.#sim = sim;
    this.attempts = new AttemptOracle(sim);
    this.circuit = new CircuitOracle(sim);
    this.conversations = new ConversationOracle(sim);
    this.load = new LoadOracle(sim);
    this.reads = new ReadOracle(sim);
    this.sends = new SendOracle(sim);
    this.steps = new StepOracle(sim);
    this.timers = new TimerOracle(sim);
    sim.ports.store.onCommit((actions) => this.reportLater(() => this.#sawCommit(actions)));
  }

  /** Keeps what a check throws. In a commit it would be taken for an outage, and in a handler for its own failure. */
  reportLater(check) {
    try {
      check();
    } catch (error) {
      this.#violation ??= error;
    }
  }

  count(what) {
    this.seen[what] = (this.seen[what] ?? 0) + 1;
  }

  /** Whether an operator has acted on a message, or its conversation has ended. */
  wasCommanded(name) {
    const { history, group } = this.#byName.get(name);
    return history.some(({ by }) => by === 'operator') || this.conversations.hasEverEnded(group);
  }

  sawProduced(produced) {
    const message = { ...produced, index: this.messages.length, history: [] };
    this.messages.push(message);
    this.#byName.set(message.name, message);
    this.#byId.set(message.id, message);
  }

  /** Returns an edited body, which a handler may then be given. */
  allowEdit(body) {
    const edited = `${body} edited`;
    this.#editedBodies.add(edited);
    return edited;
  }

  /** Returns a function to call when the handler ends. An exception class's run has no attempt. */
  sawRun(name, { id, body, attributes, sender }, behaviour, attempt) {
    const message = this.#byName.get(name);
    const isWhole =
      (body === message.payload.body || this.#editedBodies.has(body)) &&
      JSON.stringify(attributes) === JSON.stringify(message.payload.attributes) &&
      sender === message.sender &&
      id === message.id;
    this.reportLater(() => checkPromise(7, isWhole, `${name} did not reach its handler whole`));
    this.attempts.sawRun(message, behaviour, attempt);
    return this.load.sawRun(message, body, attempt);
  }

  sawProcessDie() {
    this.#hadCrashOrQueueOff = true;
  }

  sawMetrics({ InternalErrors }) {
    if (InternalErrors) this.#violation ??= new Error(`Our own code threw: ${JSON.stringify(this.#lastError)}`);
  }

  /** Faults make calls fail, but none takes a payload away. */
  sawError(error) {
    this.#lastError = error;
    this.reportLater(() => checkPromise(7, !/payload/.test(error?.message), error?.message));
  }

  #sawCommit(actions) {
    // Payloads and backlog entries have no version, and nothing here reads them.
    const items = actions.flatMap(({ row }) => (row?.version === undefined ? [] : JSON.parse(row.data)));
    const entries = actions.flatMap(({ write }) => (write?.Put?.TableName === LEDGER ? write.Put.Item : []));

    // Attempts that failed in one invocation are stored with the outcome of the last, but came before it.
    for (const { id, history } of items) {
      if (history?.at(-1)?.type === 'committed' && this.#byId.has(id))
        this.#sawRecord(this.#byId.get(id), { history: history.slice(0, -1) });
    }
    for (const entry of entries) this.#sawLedgerEntry(entry);
    const groups = entries.flatMap(({ name }) => this.#byName.get(name)?.group ?? []);
    if (new Set(groups).size < groups.length) this.count('grouped');

    for (const item of items) if (item.type === 'conversation') this.conversations.sawItem(item);
    for (const item of items) {
      if (item.type === 'switch') this.queueOn = item.on;
      if (item.type === 'circuit') this.circuit.sawItem(item);
      if (!this.queueOn) this.#hadCrashOrQueueOff = true;
      // This is the stored name of `supervisorVisits`.
      if (item.nudges) this.#sawSupervisorVisit(item);
      if (item.history && this.#byId.has(item.id)) this.#sawRecord(this.#byId.get(item.id), item);
      else if (item.history) this.sends.sawRecord(item);
    }
  }

  get #hadNoFault() {
    return this.#sim.schedule.faults.racesOnly && !this.#hadCrashOrQueueOff;
  }

  /** The supervisor makes up for a lost ticket, but minutes late. */
  #sawSupervisorVisit({ type, id, handle }) {
    const { fifo, retry } = this.#sim.schedule;
    const noQueueCanDelay = fifo && retry.queues.length === 0;
    assert.ok(!this.#hadNoFault || noQueueCanDelay, `The ${type} ${id ?? handle} was left to the supervisor`);
  }

  /** Each of the user's functions writes one entry, so an entry shows that its transaction has committed. */
  #sawLedgerEntry(entry) {
    if (entry.of === 'timer') this.timers.sawCommit(entry);
    else if (entry.of === 'onConversationEnded') this.conversations.sawHookCommit();
    else if (entry.of === 'finalClientRetry') this.sends.sawCompensation(entry);
    else this.#sawOutcome(this.#byName.get(entry.name), entry);
  }

  #sawOutcome(message, entry) {
    const { name, outcome, behaviour } = entry;
    checkPromise(2, !message.outcome, `${name} was ${outcome} after being ${message.outcome}`);
    checkPromise(2, succeeds(behaviour), `${name} committed an attempt that did "${behaviour}"`);
    checkPromise(2, !message.discarded, `${name} committed after it was discarded`);
    this.attempts.sawOutcome(message, outcome);
    this.reads.sawEntry(entry);
    this.timers.sawEntry(entry, message.group);
    this.sends.sawCommitted(entry.sent, message);
    message.outcome = outcome;
    this.count(outcome);
    if (message.group) this.conversations.sawEntry(entry, message);
  }

  #sawRecord(message, { history, claim, status, steps }) {
    this.steps.sawStored(message.name, steps);
    if (status === 'parked' || status === 'paused') this.count(status);
    for (const entry of history.slice(message.history.length)) this.#sawHistory(message, entry);
    if (history.length >= message.history.length) message.history = history;
    this.attempts.sawClaim(message, claim);
  }

  #sawHistory(message, entry) {
    const { name, group } = message;
    this.count(entry.type);
    this.load.sawHistory(message, entry);
    this.attempts.sawHistory(message, entry);
    if (entry.type === 'aborted' && entry.error.name === 'NonRetryableError')
      this.reads.sawRejection(name, entry.error);
    if (entry.type === 'moved' && entry.by) message.discarded = false;
    if (entry.type === 'discarded') {
      const wasAskedFor = message.mayBeDiscarded || this.conversations.hasEverEnded(group);
      checkPromise(1, wasAskedFor, `${name} was discarded on nobody's command`);
      Object.assign(message, { discarded: true, wasDiscarded: true });
    }
  }

  /** What must hold whenever faults have stopped and nothing more happens by itself. */
  checkWhenIdle() {
    if (this.#violation) throw this.#violation;
    const { ports } = this.#sim;
    const items = ports.store.items();
    const records = items.filter(({ type }) => type === 'record');
    assert.equal(items.find(({ outbox }) => outbox?.length)?.type, undefined, 'An outbox is not empty');
    assert.equal(ports.mappings.polls('input'), this.queueOn, 'The mappings do not follow the switch');

    for (const message of this.messages) {
      const { name, id, outcome, discarded } = message;
      const record = records.find((record) => record.id === id);
      checkHasDeadCopy(name, record, ports);
      if (this.queueOn && !this.circuit.open && !outcome && !discarded)
        checkPromise(1, isDeadOrBehindDead(record, records), `${name} is ${record?.status ?? 'lost'}`);
      checkAnnounced(message, ports);
    }
    this.circuit.checkWhenIdle();
    this.sends.checkWhenIdle(records);
    if (this.#hadNoFault) this.load.check();
  }

  /** What must hold once every handler is fixed and every dead message replayed. */
  async checkAllEnded() {
    for (const { name, outcome, discarded } of this.messages)
      checkPromise(1, outcome || discarded, `${name} never ended`);
    for (const oracle of [this.conversations, this.reads, this.sends, this.timers]) oracle.checkAllEnded();
    await checkNothingIsLeft(this.#sim.ports);
  }
}
