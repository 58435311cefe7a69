import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { IEventBus, OnEventOptions, Rule } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { DetailType } from '../shared/core/model/events.ts';
import type { MetricName } from '../shared/core/model/metrics.ts';
import { subscribe } from './events.ts';
import { allowSending } from './grants.ts';
import { applicationMetric } from './metrics.ts';

/** An application that this CDK app defines, or one from `QueuedApplication.fromApplicationName`. */
export interface IQueuedApplication extends Pick<ApplicationBase, keyof ApplicationBase> {}

/** All that follows from an application's name, input queue and bus. */
export abstract class ApplicationBase extends Construct {
  abstract readonly applicationName: string;
  abstract readonly inputQueue: IQueue;
  abstract readonly eventBus: IEventBus;

  /**
   * Lets the two applications send and reply to each other by name. They may be in different stacks. If one is
   * imported, its own CDK app must connect it too, before it can reply.
   */
  abstract connect(other: IQueuedApplication): void;

  /** Lets a producer find the application by name and send to its input queue. */
  grantSend(grantee: IGrantable): Grant {
    return allowSending(this, grantee);
  }

  /** A rule for all of this application's events. */
  onEvent(id: string, options?: OnEventOptions): Rule {
    return subscribe(this, id, this.#origin, [], options);
  }

  /** A rule for `Transaction Aborted`: an attempt failed and was counted. */
  onAbort(id: string, options?: OnEventOptions): Rule {
    return this.#on('Transaction Aborted', id, options);
  }

  /** A rule for `Message Moved`. */
  onMove(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Moved', id, options);
  }

  /** A rule for `Message Dead Lettered`. */
  onDeadLetter(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Dead Lettered', id, options);
  }

  /** A rule for `Message Compensated`: the exception class committed. */
  onCompensation(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Compensated', id, options);
  }

  /** A rule for `Message Discarded`. */
  onDiscard(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Discarded', id, options);
  }

  /** A rule for `Conversation Ended`. */
  onConversationEnded(id: string, options?: OnEventOptions): Rule {
    return this.#on('Conversation Ended', id, options);
  }

  /** A rule for `Queue Disabled`. */
  onQueueDisabled(id: string, options?: OnEventOptions): Rule {
    return this.#on('Queue Disabled', id, options);
  }

  /** A rule for `Queue Enabled`. */
  onQueueEnabled(id: string, options?: OnEventOptions): Rule {
    return this.#on('Queue Enabled', id, options);
  }

  /** A rule for `Circuit Opened`. */
  onCircuitOpened(id: string, options?: OnEventOptions): Rule {
    return this.#on('Circuit Opened', id, options);
  }

  /** A rule for `Circuit Closed`. */
  onCircuitClosed(id: string, options?: OnEventOptions): Rule {
    return this.#on('Circuit Closed', id, options);
  }

  /** One of this application's metrics: a sum over 5 minutes, or a gauge's maximum. */
  metric(name: MetricName, options?: MetricOptions): Metric {
    return applicationMetric(this.applicationName, name, options);
  }

  /** Messages that committed. */
  metricCommitted(options?: MetricOptions): Metric {
    return this.metric('Committed', options);
  }

  /** Attempts that failed and were counted. */
  metricAborted(options?: MetricOptions): Metric {
    return this.metric('Aborted', options);
  }

  /** Messages that their exception class dealt with. */
  metricCompensated(options?: MetricOptions): Metric {
    return this.metric('Compensated', options);
  }

  /** Messages that died. */
  metricDeadLettered(options?: MetricOptions): Metric {
    return this.metric('DeadLettered', options);
  }

  /** Messages that were discarded. */
  metricDiscarded(options?: MetricOptions): Metric {
    return this.metric('Discarded', options);
  }

  /** Messages that are dead now. */
  metricDeadRecords(options?: MetricOptions): Metric {
    return this.metric('DeadRecords', options);
  }

  /** Conversations that are held now. */
  metricHeldConversations(options?: MetricOptions): Metric {
    return this.metric('HeldConversations', options);
  }

  /** The age of the oldest message on the ladder. */
  metricOldestWaitSeconds(options?: MetricOptions): Metric {
    return this.metric('OldestWaitSeconds', options);
  }

  /** 1 while the queue is off, and otherwise 0. */
  metricQueueDisabled(options?: MetricOptions): Metric {
    return this.metric('QueueDisabled', options);
  }

  /** Circuits that are open now. It has no data while none is. */
  metricOpenCircuits(options?: MetricOptions): Metric {
    return this.metric('OpenCircuits', options);
  }

  /** Items whose messages or events the supervisor could not send. */
  metricStuckOutboxes(options?: MetricOptions): Metric {
    return this.metric('StuckOutboxes', options);
  }

  #on(type: DetailType, id: string, options: OnEventOptions | undefined): Rule {
    return subscribe(this, id, this.#origin, [type], options);
  }

  get #origin() {
    return { application: this.applicationName, eventBus: this.eventBus };
  }
}
