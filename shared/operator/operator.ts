import { InvalidInputError, OrderRefusedError } from '../core/model/errors.ts';
import type { ConversationError } from '../core/model/events.ts';
import { trimmed } from '../core/model/reason.ts';
import type { Rung, RungOrDead } from '../core/model/settings.ts';
import type { ConversationSummary } from '../core/table/status-index.ts';
import { Engine } from '../engine/engine.ts';
import type { Page, Ports, QueueSettings } from '../ports.ts';
import type { BulkOptions } from './bulk.ts';
import { type CircuitOptions, type CloseOptions, closeByCommand, openByCommand, withNameCheck } from './circuits.ts';
import {
  type ConversationDetail,
  type EndOptions,
  endByCommand,
  type ReopenOptions,
  reopenByCommand,
  showConversation,
} from './conversations.ts';
import { type ExportedMessage, exportMessages } from './export.ts';
import { type ImportReport, importQueue } from './import.ts';
import {
  type ConversationPageOptions,
  type Groups,
  groupMessages,
  type ListedMessage,
  listConversations,
  listMessages,
  type PageOptions,
} from './list.ts';
import { editMessage, type MessageDetail, type MessageEdit, showMessage } from './messages.ts';
import { type CommandReport, type DiscardOptions, discardMessages, type MoveOptions, moveMessages } from './mover.ts';
import { type FollowOptions, follow, type MessageOutcome, outcomesOf } from './outcomes.ts';
import { disableQueue, type EnableOptions, enableQueue } from './queue.ts';
import { type CommandResult, hasChanged, refusalAsResult } from './result.ts';
import type { MessageFilter } from './rules/filter.ts';
import type { SearchOptions } from './search.ts';
import type { Seen } from './seen.ts';
import { type Preview, type PreviewOptions, preview, type Selection } from './selection.ts';
import { type Drafts, type SendOptions, type SendReport, sendDrafts } from './send.ts';
import { type MappingReader, type Status, type StatusOptions, statusOf } from './status.ts';
import { type Happening, type WatchOptions, watch } from './watch.ts';

/**
 * The verbs of the `sqs-antidote` command line, for one application. Results are plain JSON, with times in milliseconds
 * since 1970.
 * Lists and filters read an index that may lag by a moment, but each command is decided on the current record.
 * A command for one id throws when it is refused. A command for many carries on, and reports those it skipped.
 */
export interface Operator {
  /** Each queue's depth, the message counts, the circuits, whether the queue is on, and any warnings. */
  status(options?: StatusOptions): Promise<Status>;
  /** False for a caller who may only run queries, as under `grantInspect`. It changes nothing. */
  mayCommand(): Promise<boolean>;
  /** One page of failed or paused messages, the last sent first. */
  list(filter?: MessageFilter, options?: PageOptions): Promise<Page<ListedMessage>>;
  /** Failed messages grouped by cause. It reads the index and a few records, unless the filter has `where` or `body`. */
  groups(filter?: MessageFilter, options?: SearchOptions): Promise<Groups>;
  /** All that is known of one message. It changes nothing. */
  show(id: string): Promise<MessageDetail>;
  /** Counts by cause the messages that a command would change. Use it to ask for confirmation, or to show progress. */
  preview(selection: Selection, options?: PreviewOptions): Promise<Preview>;

  /**
   * Moves messages to the input queue with a fresh budget of attempts, the first sent first. Like `move`, it takes
   * the kinds `id-conflict` and `out-of-order` only by id or by `kind`. A scheduled message is sent now.
   */
  replay(selection: Selection, options?: MoveOptions): Promise<CommandReport>;
  /** Moves messages to a queue of the ladder. Their next attempt is now, and they climb on from there. */
  move(selection: Selection, options: MoveOptions & { readonly to: Rung }): Promise<CommandReport>;
  /** What has become so far of the messages that a replay or move has `taken`. */
  outcomes(taken: readonly Seen[]): Promise<MessageOutcome[]>;
  /** The same, once each has committed or failed again. Some stay `pending` if the queue is off or the wait ends. */
  follow(taken: readonly Seen[], options?: FollowOptions): Promise<MessageOutcome[]>;
  /** Removes messages and releases their conversations. Unless erased, they can be replayed for the retention period. */
  discard(selection: Selection, options: DiscardOptions): Promise<CommandReport>;
  /** Discards every message on one queue, by default the dead queue. Messages that no player has received yet stay. */
  purge(options: DiscardOptions & { readonly queue?: RungOrDead | undefined }): Promise<CommandReport>;
  /** Changes the body or attributes and keeps the original, or forgets steps. Resolves to false when nothing differs. */
  edit(id: string, change: MessageEdit): Promise<boolean>;

  /**
   * Checks every message, then sends them. A message whose id is dead or discarded here is replayed instead. An
   * exported message that you have changed is applied as an edit.
   */
  send(messages: Drafts, options?: SendOptions): Promise<SendReport>;
  /** Whole messages, the first sent first, in a form that `send` takes. It changes nothing. */
  export(
    selection: Selection,
    options?: Pick<BulkOptions, 'limit' | 'signal' | 'onSearch'>,
  ): AsyncIterable<ExportedMessage>;
  /** Takes over an ordinary dead-letter queue's messages as dead ones. `fromQueue` is a name, an ARN or a URL. */
  import(options: BulkOptions & { readonly fromQueue: string }): Promise<ImportReport>;
  /** Failures and moves as they happen, until the signal or the loop ends it. */
  watch(options?: WatchOptions): AsyncIterable<Happening>;

  /** Held conversations, or ended ones. One that is simply open can be found only by its handle. */
  listConversations(options?: ConversationPageOptions): Promise<Page<ConversationSummary>>;
  /** A conversation's state and its first unfinished messages, 25 by default. */
  showConversation(handle: string, options?: { readonly limit?: number | undefined }): Promise<ConversationDetail>;
  /** Discards its waiting messages and removes its state. Resolves to false when it had already ended. */
  endConversation(
    handle: string,
    ending?: {
      readonly error?: ConversationError | undefined;
      readonly cleanup?: boolean | undefined;
      readonly revision?: string | undefined;
    },
  ): Promise<boolean>;
  /** Lets an ended conversation's handle be used again, with no state. Only `command` reopens the other side too. */
  reopenConversation(handle: string, options?: { readonly revision?: string | undefined }): Promise<void>;

  /**
   * Resolves to false when nothing changed. `ifOffFor` takes the `messageId` of a `Queue Disabled` event, so that a
   * late or repeated event cannot turn on a queue that has since been turned off for another reason.
   * `offSince` takes `changed.at` from `status`, and refuses if the queue has been turned off again since.
   */
  enableQueue(options?: {
    readonly ifOffFor?: string | undefined;
    readonly offSince?: number | undefined;
  }): Promise<boolean>;
  /** Sends still succeed, and wait. Resolves to false when somebody had already turned it off. */
  disableQueue(options?: { readonly reason?: string | undefined }): Promise<boolean>;

  /**
   * Gives one of the commands for a single message, conversation, circuit or queue, and says what became of it: done,
   * already so and by whom, stored and still finishing, or not done. It throws only for bad input, an unknown name or a
   * fault.
   */
  command(command: SingleCommand): Promise<CommandResult>;
}

export type SingleCommand =
  | ({ readonly verb: 'edit'; readonly id: string } & MessageEdit)
  | ({ readonly verb: 'endConversation'; readonly handle: string } & EndOptions)
  | ({ readonly verb: 'reopenConversation'; readonly handle: string } & ReopenOptions)
  | ({ readonly verb: 'openCircuit' } & CircuitOptions)
  | ({ readonly verb: 'closeCircuit' } & CloseOptions)
  | ({ readonly verb: 'enableQueue' } & EnableOptions)
  | { readonly verb: 'disableQueue'; readonly reason?: string | undefined };

/** What only real AWS can answer. Without it, `status` cannot judge the input queue and `import` needs a URL. */
export interface QueueFacts {
  inputUrl(): Promise<string>;
  inputSettings(): Promise<QueueSettings>;
  urlOf(nameOrArn: string): Promise<string>;
  /** The mappings' states, within Lambda's quota. */
  mappings?: MappingReader;
  mayWrite?(): Promise<boolean>;
  /** Another application of the account, for the other side of a conversation. */
  portsOf?(application: string): Promise<Ports>;
}

/** The operator's verbs over any ports. History and events record `name` for each command. */
export function operatorOver(findPorts: () => Promise<Ports>, name: string, facts?: QueueFacts): Operator {
  const by = trimmed(name, 200);
  const engine = async () => new Engine(await findPorts());
  const urlOf = async (queue: string) => (facts && !queue.includes('/') ? facts.urlOf(queue) : queue);

  async function engineOf(application: string): Promise<Engine> {
    if (!facts?.portsOf) throw new OrderRefusedError('This operator reaches only its own application.');
    return new Engine(await facts.portsOf(application));
  }

  async function give(command: SingleCommand): Promise<CommandResult> {
    switch (command.verb) {
      case 'edit':
        return editMessage(await engine(), command.id, command, by);
      case 'endConversation':
        return endByCommand(await engine(), command.handle, command, by);
      case 'reopenConversation':
        return reopenByCommand(await engine(), command.handle, command, engineOf);
      case 'openCircuit':
        return withNameCheck(await engine(), command.name, (on) => openByCommand(on, command.name, by, command.reason));
      case 'closeCircuit':
        return withNameCheck(await engine(), command.name, (on) => closeByCommand(on, command.name, by, command));
      case 'enableQueue':
        return enableQueue(await engine(), by, command);
      case 'disableQueue':
        return disableQueue(await engine(), by, command.reason);
      default:
        throw new InvalidInputError(`${JSON.stringify(Object(command).verb)} is not a command.`);
    }
  }

  return {
    status: async (options = {}) => statusOf(await engine(), facts?.inputSettings(), facts?.mappings, options),
    mayCommand: async () => facts?.mayWrite?.() ?? true,
    list: async (filter = {}, options = {}) => listMessages(await engine(), filter, options),
    groups: async (filter = {}, options = {}) => groupMessages(await engine(), filter, options),
    show: async (id) => showMessage(await engine(), id),
    preview: async (selection, options = {}) => preview(await engine(), selection, options),

    replay: async (selection, options = {}) => moveMessages(await engine(), selection, 'input', by, options),
    move: async (selection, options) => moveMessages(await engine(), selection, options.to, by, options),
    discard: async (selection, options) => discardMessages(await engine(), selection, by, options),
    purge: async (options) => discardMessages(await engine(), { filter: { queue: options.queue } }, by, options),
    outcomes: async (taken) => outcomesOf(await engine(), taken),
    follow: async (taken, options = {}) => follow(await engine(), taken, options),
    edit: (id, change) => give({ ...change, verb: 'edit', id }).then(hasChanged),

    send: async (messages, options = {}) => sendDrafts(await engine(), messages, by, options),
    async *export(selection, options = {}) {
      yield* exportMessages(await engine(), selection, options);
    },
    import: async (options) =>
      importQueue(await engine(), await urlOf(options.fromQueue), options, await facts?.inputUrl()),
    async *watch(options = {}) {
      yield* watch(await engine(), options);
    },

    listConversations: async (options = {}) => listConversations(await findPorts(), options),
    showConversation: async (handle, { limit } = {}) => showConversation(await engine(), handle, limit),
    endConversation: (handle, ending) => give({ ...ending, verb: 'endConversation', handle }).then(hasChanged),
    async reopenConversation(handle, options) {
      const { result, message } = await give({ ...options, verb: 'reopenConversation', handle, thisSideOnly: true });
      if (result === 'already') throw new OrderRefusedError(message);
    },

    enableQueue: (options) => give({ ...options, verb: 'enableQueue' }).then(hasChanged),
    disableQueue: (options) => give({ ...options, verb: 'disableQueue' }).then(hasChanged),
    command: (command) => give(command).catch(refusalAsResult),
  };
}
