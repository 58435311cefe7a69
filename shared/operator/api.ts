import type { Rung, RungOrDead } from '../core/model/settings.ts';
import type { ConversationSummary } from '../core/table/status-index.ts';
import type { Page } from '../ports.ts';
import type { BulkOptions } from './bulk/bulk.ts';
import type { Preview, PreviewOptions } from './bulk/preview.ts';
import type { Selection } from './bulk/selection.ts';
import type { CircuitOptions, CloseOptions } from './circuits/commands.ts';
import type { CommandReport } from './commands/apply-to-all.ts';
import type { DiscardOptions } from './commands/discard.ts';
import type { MessageEdit } from './commands/edit.ts';
import type { MoveOptions } from './commands/move.ts';
import type { EnableOptions } from './commands/queue.ts';
import type { CommandResult } from './commands/result.ts';
import type { Seen } from './commands/seen.ts';
import type { EndOptions } from './conversations/end.ts';
import type { ConversationPageOptions } from './conversations/list.ts';
import type { ReopenOptions } from './conversations/reopen.ts';
import type { ConversationDetail } from './conversations/show.ts';
import type { Groups } from './queries/groups.ts';
import type { ListedMessage } from './queries/list.ts';
import type { FollowOptions, MessageOutcome } from './queries/outcomes.ts';
import type { PageOptions } from './queries/page.ts';
import type { SearchOptions } from './queries/search.ts';
import type { MessageDetail } from './queries/show.ts';
import type { Happening, WatchOptions } from './queries/watch.ts';
import type { MessageFilter } from './rules/filter.ts';
import type { Status, StatusOptions } from './status/status.ts';
import type { ExportedMessage } from './transfer/export.ts';
import type { ImportReport } from './transfer/import.ts';
import type { Drafts, SendReport } from './transfer/send.ts';
import type { SendOptions } from './transfer/send-one.ts';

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
  /** Moves messages to a queue of the ladder. Their next attempt is now, and the rest of the ladder follows. */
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
  endConversation(handle: string, ending?: EndOptions): Promise<boolean>;
  /** Lets an ended conversation's handle be used again, with no state. Only `command` reopens the other side too. */
  reopenConversation(handle: string, options?: { readonly revision?: string | undefined }): Promise<void>;

  /** Resolves to false when nothing changed. */
  enableQueue(options?: EnableOptions): Promise<boolean>;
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
