import { peerOf } from '../../core/conversation/sequence.ts';
import { componentFor, recordIn } from '../../core/lifecycle/record.ts';
import type { Work } from '../../core/lifecycle/work.ts';
import { checkActions } from '../../core/lifecycle/work.ts';
import type { Arrival } from '../../core/message/arrival.ts';
import { messageOf } from '../../core/message/message.ts';
import type { Reason } from '../../core/model/reason.ts';
import { reasonFor } from '../../core/model/reason.ts';
import { queueName } from '../../core/model/settings.ts';
import { guardedBy } from '../../core/table/reads.ts';
import type { InvocationContext } from '../../ports.ts';
import { versionAttributeOf } from '../handlers.ts';
import type { MessageRun } from '../message-run.ts';
import type { Ran } from '../ran.ts';
import { TransactionBuffer } from '../transaction-buffer.ts';
import type { Interruption } from './interruption.ts';
import { errorFor } from './interruption.ts';
import { Reads } from './reads.ts';
import { Steps } from './steps.ts';
import { Waits } from './waits.ts';

/** The player's side of one `tx`: what the handler has read, its steps, and what has gone wrong around it. */
export class AttemptScope {
  readonly tx: TransactionBuffer;
  /** These are made on first use, so that a handler pays only for what it calls. */
  reads: Reads | undefined;
  steps: Steps | undefined;
  waits: Waits | undefined;
  interruption: Interruption | undefined;
  signal: () => AbortSignal = () => AbortSignal.abort();
  readonly #run: MessageRun;
  readonly #startedAt: number;
  readonly #writesAtStart: number;
  #lateCall: Reason | undefined;

  constructor(run: MessageRun, arrival: Arrival) {
    const { ports, engine, invocation } = run.lane.batch;
    const { settings, clock } = ports;
    const record = recordIn(run.startedIn);
    // An outgoing message waits in a conversation of ours, which is no business of a handler's.
    const conversation = record?.destination ? undefined : run.startedIn.conversation;
    this.#run = run;
    this.#startedAt = clock.now();
    this.#writesAtStart = engine.committer.writeCount;
    this.tx = new TransactionBuffer({
      settings,
      clock,
      context: invocation.context as InvocationContext,
      message: messageOf(arrival.id, arrival.payload, arrival.origin, conversation && arrival.conversation),
      component: componentFor(record, arrival),
      attempt: (record?.attempts ?? 0) + run.earlierFailures.length + 1,
      lastError: run.earlierFailures.at(-1)?.abort.reason ?? record?.error,
      queue: queueName(settings.application, record?.rung ?? 'input'),
      compensating: record?.pendingHook?.type === 'compensate',
      conversation,
      peer: conversation && peerOf(conversation, arrival),
      signal: () => this.signal(),
      reads: () => {
        this.reads ??= new Reads(run.lane, this.#waits(), (interruption) => this.#interrupt(interruption));
        return this.reads;
      },
      steps: () => {
        this.steps ??= new Steps(run, this.#waits(), (interruption) => this.#interrupt(interruption));
        return this.steps;
      },
      onLateCall: (error) => this.#noteLateCall(error),
    });
  }

  /** What the handler has staged, made conditional on what it has read. */
  close(): Work {
    const staged = TransactionBuffer.close(this.tx);
    const { reads } = this;
    const work = reads
      ? { ...staged, writes: guardedBy(reads.done, staged.writes, versionAttributeOf(this.#run.lane.handlers)) }
      : staged;
    checkActions(work);
    return work;
  }

  ran(error?: unknown): Ran {
    const { tx, reads } = this;
    return {
      tx,
      error,
      reads: reads?.done ?? [],
      startedAt: this.#startedAt,
      writesAtStart: this.#writesAtStart,
      lateCall: () => this.#lateCall,
    };
  }

  #waits(): Waits {
    const { runner, ports } = this.#run.lane.batch;
    this.waits ??= new Waits(runner, ports.clock);
    return this.waits;
  }

  #interrupt(interruption: Interruption): Error {
    this.interruption ??= interruption;
    return errorFor(interruption);
  }

  /** Throwing would be an unhandled rejection, which ends the process for every message in it. */
  #noteLateCall(error: Error): void {
    if (this.#lateCall) return;
    const { monitor } = this.#run.lane.batch.ports;
    this.#lateCall = reasonFor(error);
    monitor.log('error', 'A handler used its transaction after it had returned', {
      messageId: this.tx.id,
      error: this.#lateCall,
    });
    monitor.metrics({ LateCalls: 1 });
  }
}
