import { InvalidInputError, OrderRefusedError } from '../core/model/errors.ts';
import { trimmed } from '../core/model/reason.ts';
import { Engine } from '../engine/engine.ts';
import type { Ports, QueueSettings } from '../ports.ts';
import type { Operator, SingleCommand } from './api.ts';
import { preview } from './bulk/preview.ts';
import { closeByCommand, openByCommand } from './circuits/commands.ts';
import { withNameCheck } from './circuits/name-check.ts';
import { discardMessages } from './commands/discard.ts';
import { editMessage } from './commands/edit.ts';
import { moveMessages } from './commands/move.ts';
import { disableQueue, enableQueue } from './commands/queue.ts';
import { type CommandResult, hasChanged, refusalAsResult } from './commands/result.ts';
import { endByCommand } from './conversations/end.ts';
import { listConversations } from './conversations/list.ts';
import { reopenByCommand } from './conversations/reopen.ts';
import { showConversation } from './conversations/show.ts';
import { groupMessages } from './queries/groups.ts';
import { listMessages } from './queries/list.ts';
import { follow, outcomesOf } from './queries/outcomes.ts';
import { showMessage } from './queries/show.ts';
import { watch } from './queries/watch.ts';
import { type MappingReader, statusOf } from './status/status.ts';
import { exportMessages } from './transfer/export.ts';
import { importQueue } from './transfer/import.ts';
import { sendDrafts } from './transfer/send.ts';

/** What only real AWS can answer. Without it, `status` cannot judge the input queue and `import` needs a URL. */
export interface AwsLookups {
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
export function operatorOver(findPorts: () => Promise<Ports>, name: string, aws?: AwsLookups): Operator {
  const by = trimmed(name, 200);
  const newEngine = async () => new Engine(await findPorts());
  const urlOf = async (queue: string) => (aws && !queue.includes('/') ? aws.urlOf(queue) : queue);

  async function engineOf(application: string): Promise<Engine> {
    if (!aws?.portsOf) throw new OrderRefusedError('This operator reaches only its own application.');
    return new Engine(await aws.portsOf(application));
  }

  async function run(command: SingleCommand): Promise<CommandResult> {
    const engine = await newEngine();
    switch (command.verb) {
      case 'edit':
        return editMessage(engine, command.id, command, by);
      case 'endConversation':
        return endByCommand(engine, command.handle, command, by);
      case 'reopenConversation':
        return reopenByCommand(engine, command.handle, command, engineOf);
      case 'openCircuit':
        return withNameCheck(engine, command.name, () => openByCommand(engine, command.name, by, command.reason));
      case 'closeCircuit':
        return withNameCheck(engine, command.name, () => closeByCommand(engine, command.name, by, command));
      case 'enableQueue':
        return enableQueue(engine, by, command);
      case 'disableQueue':
        return disableQueue(engine, by, command.reason);
      default:
        throw new InvalidInputError(`${JSON.stringify(Object(command).verb)} is not a command.`);
    }
  }

  return {
    status: async (options = {}) => statusOf(await newEngine(), aws?.inputSettings(), aws?.mappings, options),
    mayCommand: async () => aws?.mayWrite?.() ?? true,
    list: async (filter = {}, options = {}) => listMessages(await newEngine(), filter, options),
    groups: async (filter = {}, options = {}) => groupMessages(await newEngine(), filter, options),
    show: async (id) => showMessage(await newEngine(), id),
    preview: async (selection, options = {}) => preview(await newEngine(), selection, options),

    replay: async (selection, options = {}) => moveMessages(await newEngine(), selection, 'input', by, options),
    move: async (selection, options) => moveMessages(await newEngine(), selection, options.to, by, options),
    discard: async (selection, options) => discardMessages(await newEngine(), selection, by, options),
    purge: async (options) => discardMessages(await newEngine(), { filter: { queue: options.queue } }, by, options),
    outcomes: async (taken) => outcomesOf(await newEngine(), taken),
    follow: async (taken, options = {}) => follow(await newEngine(), taken, options),
    edit: (id, change) => run({ ...change, verb: 'edit', id }).then(hasChanged),

    send: async (messages, options = {}) => sendDrafts(await newEngine(), messages, by, options),
    async *export(selection, options = {}) {
      yield* exportMessages(await newEngine(), selection, options);
    },
    import: async (options) =>
      importQueue(await newEngine(), await urlOf(options.fromQueue), options, await aws?.inputUrl()),
    async *watch(options = {}) {
      yield* watch(await newEngine(), options);
    },

    listConversations: async (options = {}) => listConversations(await findPorts(), options),
    showConversation: async (handle, { limit } = {}) => showConversation(await newEngine(), handle, limit),
    endConversation: (handle, ending) => run({ ...ending, verb: 'endConversation', handle }).then(hasChanged),
    async reopenConversation(handle, options) {
      const { result, message } = await run({ ...options, verb: 'reopenConversation', handle, thisSideOnly: true });
      if (result === 'already') throw new OrderRefusedError(message);
    },

    enableQueue: (options) => run({ ...options, verb: 'enableQueue' }).then(hasChanged),
    disableQueue: (options) => run({ ...options, verb: 'disableQueue' }).then(hasChanged),
    command: (command) => run(command).catch(refusalAsResult),
  };
}
