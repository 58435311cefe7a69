import assert from 'node:assert/strict';
import { headerOf } from '../../shared/core/message/wire.ts';
import { lateQueueOf, nameIn, sinkOf } from './application.ts';
import { LoadOracle } from './load-oracle.ts';
import { promise } from './promise.ts';
import { TransactionOracle } from './transaction-oracle.ts';

const EVENT_FOR = {
  aborted: 'Transaction Aborted',
  moved: 'Message Moved',
  died: 'Message Dead Lettered',
  compensated: 'Message Compensated',
  discarded: 'Message Discarded',
};

/** Watches a simulation from outside, and judges it by the promises. It shares no rule with the core. */
export class Oracle {
  /** In the order that they were sent. */
  messages = [];
  queueOn = true;
  /** How often each kind of thing happened, so that a test can see that the schedules reach it. */
  seen = {};
  #sim;
  #load;
  #openings = 0;
  /** The id that was probed at each time. */
  #probes = new Map();
  #lastError;
  #byName = new Map();
  #byId = new Map();
  #edits = new Set();
  /** By group: the messages played since it last ended, and all that were ever played. */
  #conversations = new Map();
  #endHooks = 0;
  /** Whether a process has died, or the queue has been off. */
  #disturbed = false;

  constructor(sim) {
    this.#sim = sim;
    this.#load = new LoadOracle(sim.world.clock);
    this.transactions = new TransactionOracle(sim, (what) => this.#count(what));
    sim.world.store.onCommit((actions) => this.judge(() => this.#sawCommit(actions)));
  }

  /** Keeps what a check throws. Inside a commit it would pass for an outage, and in a handler for its own failure. */
  judge(check) {
    try {
      check();
    } catch (error) {
      this.violation ??= error;
    }
  }

  wasCommanded(name) {
    const { history, group } = this.#byName.get(name);
    return history.some(({ by }) => by === 'operator') || this.hasEverEnded(group);
  }

  isEnded(group) {
    return Boolean(this.#conversations.get(group)?.isEnded);
  }

  hasEverEnded(group) {
    return this.#conversations.get(group)?.ends > 0;
  }

  sawSend(sent) {
    const message = { ...sent, index: this.messages.length, runs: [], history: [], ladder: this.#ladderFrom('input') };
    this.messages.push(message);
    this.#byName.set(sent.name, message);
    this.#byId.set(sent.id, message);
  }

  allowEdit(body) {
    const edited = `${body} edited`;
    this.#edits.add(edited);
    return edited;
  }

  sawRun({ name, message, behaviour, attempt }) {
    const sent = this.#byName.get(name);
    sent.runs.push({ behaviour, attempt });
    // Thrown here, a failure would pass for the handler's own.
    const isWhole =
      (message.body === sent.payload.body || this.#edits.has(message.body)) &&
      JSON.stringify(message.attributes) === JSON.stringify(sent.payload.attributes);
    if (!isWhole || message.sender !== sent.sender || message.id !== sent.id) sent.damaged = true;
    return this.#load.sawRun(sent, message.body, attempt);
  }

  sawDeath() {
    this.#disturbed = true;
  }

  sawMetrics({ InternalErrors }) {
    if (InternalErrors) this.violation ??= new Error(`Our own code threw: ${JSON.stringify(this.#lastError)}`);
  }

  /** Faults make calls fail, but none takes a payload away. */
  sawError(error) {
    this.#lastError = error;
    if (/payload/.test(error?.message)) this.violation ??= new Error(`Promise 7 is broken: ${error.message}`);
  }

  #sawCommit(actions) {
    const items = actions.filter(({ type }) => type === 'put').map(({ row }) => JSON.parse(row.data));
    // Attempts that failed in one invocation are stored with the outcome of the last, but came before it.
    for (const { id, history } of items) {
      const last = history?.at(-1)?.type === 'committed' ? -1 : 0;
      if (last && this.#byId.has(id)) this.#sawRecord(this.#byId.get(id), { history: history.slice(0, last) });
    }
    for (const { write } of actions) if (write?.Put?.TableName === 'Ledger') this.#sawEntry(write.Put.Item);
    const groups = actions.flatMap(({ write }) => this.#byName.get(write?.Put?.Item.name)?.group ?? []);
    if (new Set(groups).size < groups.length) this.#count('grouped');
    for (const item of items) if (item.type === 'conversation') this.#sawConversation(item);
    for (const item of items) {
      if (item.type === 'switch') this.queueOn = item.on;
      if (item.type === 'circuit') this.#sawCircuit(item);
      if (!this.queueOn) this.#disturbed = true;
      if (item.nudges) this.#sawSupervisor(item);
      if (item.history && this.#byId.has(item.id)) this.#sawRecord(this.#byId.get(item.id), item);
    }
  }

  /** The supervisor makes up for a lost wake-up, but minutes late. */
  #sawSupervisor({ type, id, handle }) {
    const { faults, fifo, retry } = this.#sim.schedule;
    const hasNoTimer = fifo && retry.queues.length === 0;
    assert.ok(!faults.calm || hasNoTimer || this.#disturbed, `The ${type} ${id ?? handle} was left to the supervisor`);
  }

  #sawCircuit({ open, resuming }) {
    if (Boolean(open) !== Boolean(this.circuit)) this.#count(open ? 'circuit opened' : 'circuit closed');
    if (open && open.at !== this.circuit?.at) this.#openings++;
    this.circuit = open && { ...open, since: this.circuit?.since ?? this.#sim.world.clock.now() };
    this.isResuming = Boolean(resuming);
    if (open?.lastProbe) this.#probes.set(open.lastProbe.at, open.lastProbe.id);
  }

  #conversation(group) {
    if (!this.#conversations.has(group)) this.#conversations.set(group, { state: [], played: [], ends: 0 });
    return this.#conversations.get(group);
  }

  #sawEntry(entry) {
    const { name, outcome, behaviour, before, ended, rang } = entry;
    if (rang) return this.transactions.sawRingCommit(rang);
    if (ended) {
      this.#endHooks++;
      return;
    }
    const message = this.#byName.get(name);
    promise(2, !message.outcome, `${name} was ${outcome} after being ${message.outcome}`);
    promise(2, behaviour === 'ok' || behaviour === 'slow', `${name} committed an attempt that did "${behaviour}"`);
    promise(2, !message.discarded, `${name} committed after it was discarded`);
    if (outcome === 'committed') this.#checkAttemptIsDue(message);
    else promise(4, message.ladder.over, `${name} was compensated with attempts to spare`);
    this.transactions.sawEntry(entry, message.group);
    message.outcome = outcome;
    this.#count(outcome);
    if (!message.group) return;

    const conversation = this.#conversation(message.group);
    promise(2, String(before) === String(conversation.state), `${name} saw [${before}], not [${conversation.state}]`);
    promise(5, !conversation.isEnded, `${name} committed in a conversation that had ended`);
    const isUnfinished = (other) => other.group === message.group && !other.outcome && !other.wasDiscarded;
    const skipped = this.messages.slice(0, message.index).find(isUnfinished);
    promise(5, !skipped || message.wasDiscarded, `${name} overtook ${skipped?.name}`);
    conversation.state = [...conversation.state, name];
    conversation.played.push(message);
  }

  #sawConversation({ handle, state, ended }) {
    const conversation = this.#conversation(handle);
    if (ended && !conversation.isEnded) {
      conversation.state = [];
      conversation.ends++;
      this.#count('ended');
    }
    conversation.isEnded = Boolean(ended);
    promise(
      2,
      String(state ?? []) === String(conversation.state),
      `${handle} holds [${state}], not [${conversation.state}]`,
    );
  }

  #sawRecord(message, { history, claim, status, steps }) {
    this.transactions.sawSteps(message.name, steps);
    if (status === 'parked') this.#count('parked');
    if (status === 'paused') this.#count('paused');
    for (const entry of history.slice(message.history.length)) this.#sawHistory(message, entry);
    if (history.length >= message.history.length) message.history = history;
    if (claim?.token !== message.claim?.token) message.claim = claim && { ...claim, process: this.#sim.caller };
  }

  #sawHistory(message, entry) {
    const { name, group } = message;
    this.#count(entry.type);
    this.#load.sawHistory(message, entry);
    if (entry.type === 'aborted') this.#sawAbort(message, entry);
    if (entry.type === 'moved' && entry.by)
      Object.assign(message, { ladder: this.#ladderFrom(entry.to), discarded: false });
    if (entry.type === 'died' && entry.kind !== 'hook-failed') promise(4, message.ladder.over, `${name} died early`);
    if (entry.type === 'discarded') {
      const wasAskedFor = message.mayBeDiscarded || (group && this.#conversation(group).ends > 0);
      promise(1, wasAskedFor, `${name} was discarded on nobody's command`);
      Object.assign(message, { discarded: true, wasDiscarded: true });
    }
  }

  #sawAbort(message, { attempt, queue, error }) {
    const { name, ladder, claim } = message;
    promise(2, !message.outcome, `${name} was counted after being ${message.outcome}`);
    if (error.name === 'NonRetryableError') this.transactions.sawRejection(name, error);
    if (error.name === 'ProcessCrashed') {
      const { dead, cutOff, runningAtDeath = [] } = claim?.process ?? {};
      // The stated limit: a claim that an outage keeps anybody from giving back cannot be told from a crash.
      promise(3, dead || cutOff, `${name} was counted with a crash that did not happen`);
      promise(
        3,
        runningAtDeath.every((other) => other === name),
        `${name} paid for a crash beside ${runningAtDeath}`,
      );
      this.#count('counted crash');
    } else {
      const openMs = this.#sim.world.clock.now() - (this.circuit?.since ?? Infinity);
      promise(
        3,
        openMs < 2 * this.#sim.world.settings.playerTimeoutMs,
        `${name} was counted while its circuit was open`,
      );
      const guilty = message.runs.findIndex(
        (run) => run.attempt === attempt && !['ok', 'slow', 'defer'].includes(run.behaviour),
      );
      promise(3, guilty >= 0, `${name} was counted attempt ${attempt} for ${error.name}: ${error.message}`);
      message.runs.splice(guilty, 1);
    }

    this.#checkAttemptIsDue(message);
    const step = ladder.steps.shift();
    if (!this.#sim.schedule.disableQueue)
      promise(4, step?.queue === queue, `${name} was attempted on ${queue}, not ${step?.queue}`);
    ladder.over = error.name === 'NonRetryableError' || (!this.#sim.schedule.disableQueue && ladder.steps.length === 0);
    ladder.notBefore =
      this.#sim.world.clock.now() + (this.#sim.schedule.disableQueue ? 0 : (ladder.steps[0]?.delayMs ?? 0));
  }

  #checkAttemptIsDue({ name, ladder }) {
    // The wait was counted from the decision, and its commit may have needed a few tries.
    const slackMs = 2 * this.#sim.schedule.faults.skewMs + 4000;
    promise(4, !ladder.over, `${name} got an extra attempt`);
    promise(4, this.#sim.world.clock.now() >= ladder.notBefore - slackMs, `${name} was attempted early`);
  }

  /** Every attempt that a message has left when it starts on a rung. */
  #ladderFrom(rung) {
    const { inputAttempts, attemptsPerQueue, retryQueues } = this.#sim.world.settings.ladder;
    const steps = [
      ...Array(inputAttempts).fill({ queue: 'input', delayMs: 0 }),
      ...retryQueues.flatMap((queue) => Array(attemptsPerQueue).fill(queue)),
    ];
    return { steps: steps.slice(steps.findIndex(({ queue }) => queue === rung)), notBefore: 0, over: false };
  }

  #count(what) {
    this.seen[what] = (this.seen[what] ?? 0) + 1;
  }

  /** What must hold whenever faults have stopped and nothing more happens by itself. */
  checkAtRest() {
    if (this.violation) throw this.violation;
    const { store, queues, mappings } = this.#sim.world;
    const items = store.items();
    const records = items.filter(({ type }) => type === 'record');
    const statusOf = (id) => records.find((record) => record.id === id)?.status;
    assert.equal(items.find(({ outbox }) => outbox?.length)?.type, undefined, 'An outbox is not empty');
    assert.equal(mappings.polls('input'), this.queueOn, 'The mappings do not follow the switch');

    for (const message of this.messages) {
      const { name, id, group, outcome, discarded } = message;
      promise(7, !message.damaged, `${name} did not reach its handler whole`);
      if (statusOf(id) === 'dead') {
        promise(
          1,
          queues.messages('dead').some(({ payload }) => headerOf(payload).copyOf === id),
          `${name} has no dead copy`,
        );
      } else if (this.queueOn && !this.circuit && !outcome && !discarded) {
        const isBehindDead = records.some((record) => record.conversation === group && record.status === 'dead');
        promise(1, statusOf(id) === 'parked' && isBehindDead, `${name} is ${statusOf(id) ?? 'lost'}`);
      }
      this.#checkAnnounced(message);
    }
    promise(
      8,
      !this.queueOn || (this.circuit?.by !== 'sqs-antidote' && !this.isResuming),
      'a circuit has come to a halt',
    );
    const opened = new Set(
      this.#sim.world.bus.events.flatMap((event) =>
        event['detail-type'] === 'Circuit Opened' ? event.detail.eventId : [],
      ),
    );
    promise(
      6,
      opened.size === this.#openings,
      `a circuit opened ${this.#openings} times, and ${opened.size} were announced`,
    );
    const { schedule } = this.#sim;
    if (schedule.faults.calm && !this.#disturbed)
      this.#load.check(schedule, this.#sim.specs, [...this.#probes.values()]);
    const sentTo = (queue) => queues.messages(queue).map(({ payload }) => [headerOf(payload).id, nameIn(payload.body)]);
    const published = (field, idOf) =>
      this.#sim.world.publisher.published.flatMap((entry) => (entry[field] ? [[idOf(entry), entry[field]]] : []));
    this.#checkSends(
      published('DetailType', ({ Resources }) => Resources[0]),
      ['event'],
    );
    this.#checkSends(
      published('Message', (entry) => entry.MessageDeduplicationId),
      ['topic'],
    );
    this.#checkSends(sentTo(sinkOf(schedule)), ['sink', 'large']);
    this.#checkSends(
      sentTo(lateQueueOf(schedule)),
      ['late'],
      records.flatMap(({ destination }) => destination?.id ?? []),
    );
  }

  #checkAnnounced({ name, id, history }) {
    const details = new Map();
    for (const event of this.#sim.world.bus.events.filter(({ detail }) => detail.messageId === id)) {
      const first = details.get(event.detail.eventId) ?? event;
      promise(6, JSON.stringify(first) === JSON.stringify(event), `two events of ${name} share an id`);
      details.set(event.detail.eventId, first);
    }
    for (const [type, detailType] of Object.entries(EVENT_FOR)) {
      const happened = history.filter((entry) => entry.type === type).length;
      const announced = [...details.values()].filter((event) => event['detail-type'] === detailType).length;
      promise(6, happened === announced, `${name} was ${type} ${happened} times, and ${announced} were announced`);
    }
  }

  /** `arrivals` are ids and names. `waiting` are the ids of what its queue refused, and of what is behind that. */
  #checkSends(arrivals, kinds, waiting = []) {
    const { specs } = this.#sim;
    const firsts = new Map(arrivals);
    const arrived = [...firsts.values()];
    const sendsOf = (messages) =>
      messages.flatMap(({ name }) =>
        specs.get(name).sends.flatMap((kind, index) => (kinds.includes(kind) ? `${name}/${index}` : [])),
      );

    const expected = sendsOf(this.messages.filter(({ outcome }) => outcome));
    promise(
      2,
      arrived.every((name) => expected.includes(name)),
      `[${arrived}] were sent, not [${expected}]`,
    );
    promise(
      1,
      new Set([...firsts.keys(), ...waiting]).size === expected.length,
      `of [${expected}], only [${arrived}] came`,
    );
    // A bus keeps no order.
    if (kinds.includes('event')) return;
    for (const { played } of this.#conversations.values()) {
      const wanted = sendsOf(played);
      const got = arrived.filter((name) => wanted.includes(name));
      promise(5, String(got) === String(wanted.slice(0, got.length)), `[${got}] were sent, not [${wanted}]`);
    }
  }

  /** What must hold once every handler is mended and every dead message replayed. */
  async checkAllEnded() {
    const { store, queues } = this.#sim.world;
    const items = store.items();
    for (const { name, outcome, discarded } of this.messages) promise(1, outcome || discarded, `${name} never ended`);
    this.transactions.checkAllEnded();
    const ends = [...this.#conversations.values()].reduce((sum, { ends }) => sum + ends, 0);
    promise(2, this.#endHooks === ends, `${ends} conversations ended, and the hook committed ${this.#endHooks} times`);

    const { dead, held, parked, pausedBy } = await store.counts();
    assert.equal(pausedBy, undefined, 'Messages are still counted as paused');
    assert.deepEqual({ dead, held, parked }, { dead: 0, held: 0, parked: 0 }, 'The running totals are wrong');
    assert.equal(items.filter(({ type }) => type === 'backlog-entry').length, 0, 'A backlog entry is left over');
    assert.equal(items.filter(({ destination }) => destination).length, 0, 'An outgoing message is still waiting');
    assert.equal(queues.messages('input').length, 0, 'The input queue is not empty');
    const refs = items.flatMap(({ type, payload, original, stack }) =>
      type === 'record' ? [payload, original, stack] : [],
    );
    const stored = items.filter(({ type }) => type === 'payload').map(({ key }) => key);
    assert.deepEqual(
      stored.toSorted(),
      refs.flatMap((ref) => (ref && !ref.large ? ref.key : [])).toSorted(),
      'A payload is astray',
    );
  }
}
