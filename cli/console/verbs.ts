// What the page can ask for. The page takes its types from here, and the operator does all the deciding.
import * as v from 'valibot';
import { InvalidInputError, type Operator, readableBody } from '../../shared/operator/index.ts';
import type { Account } from './account.ts';
import type { Jobs } from './jobs.ts';
import { attributes, filter, flag, number, rung, selection, text } from './schemas.ts';

export interface Scene {
  readonly account: Account;
  readonly jobs: Jobs;
  readonly readOnly: boolean;
  /** Aborts when the page has stopped waiting. */
  readonly signal: AbortSignal;
}

export interface Verb<Input = unknown, Result = unknown> {
  readonly schema: v.GenericSchema<unknown, Input>;
  run(input: unknown, scene: Scene): Promise<Result>;
}

type Fields<Entries extends v.ObjectEntries> = v.InferOutput<v.StrictObjectSchema<Entries, undefined>>;

function verb<Entries extends v.ObjectEntries, Result>(
  entries: Entries,
  act: (input: Fields<Entries>, scene: Scene) => Result | Promise<Result>,
): Verb<Fields<Entries>, Result> {
  const schema = v.strictObject(entries);
  return {
    schema,
    async run(input, scene) {
      const { success, output, issues } = v.safeParse(schema, input);
      if (success) return act(output, scene);
      throw new InvalidInputError(`Check ${v.getDotPath(issues[0]) ?? 'the request'}. ${issues[0].message}.`);
    },
  };
}

const application = v.string();
const [id, handle] = [v.string(), v.string()];
const bulk = { application, selection, total: v.number(), limit: number, rate: number };

async function show(operator: Operator, id: string) {
  const message = await operator.show(id);
  const { body, original } = message;
  return {
    ...message,
    readable: body === undefined ? undefined : readableBody(body),
    readableOriginal: original && readableBody(original.body),
  };
}

/** These change nothing, and are all that a read-only console has. */
export const QUERIES = {
  session: verb({}, (_, { account, readOnly }) => ({ label: account.label, readOnly })),
  applications: verb({}, (_, { account }) => account.applications()),
  jobs: verb({}, (_, { jobs }) => jobs.list()),
  status: verb({ application }, ({ application }, { account }) => account.operatorOf(application).status()),
  groups: verb({ application, filter }, ({ application, filter }, { account, signal }) =>
    account.operatorOf(application).groups(filter, { signal }),
  ),
  list: verb(
    { application, filter, cursor: text, oldestFirst: flag },
    ({ application, filter, ...page }, { account, signal }) =>
      account.operatorOf(application).list(filter, { ...page, signal }),
  ),
  show: verb({ application, id }, ({ application, id }, { account }) => show(account.operatorOf(application), id)),
  preview: verb(
    { application, selection, toReplay: flag },
    ({ application, selection, toReplay }, { account, signal }) =>
      account.operatorOf(application).preview(selection, { signal, toReplay }),
  ),
  listConversations: verb(
    { application, status: v.picklist(['held', 'ended']), cursor: text },
    ({ application, ...page }, { account }) => account.operatorOf(application).listConversations(page),
  ),
  showConversation: verb({ application, handle, limit: number }, ({ application, handle, limit }, { account }) =>
    account.operatorOf(application).showConversation(handle, { limit }),
  ),
};

export const COMMANDS = {
  replay: verb({ ...bulk, to: rung }, ({ application, selection, total, ...options }, { account, jobs }) =>
    jobs.start({ application, verb: 'replay', total }, (watching) =>
      account.operatorOf(application).move(selection, { ...options, ...watching }),
    ),
  ),
  discard: verb(
    { ...bulk, reason: v.string(), erase: flag },
    ({ application, selection, total, ...options }, { account, jobs }) =>
      jobs.start({ application, verb: 'discard', total }, (watching) =>
        account.operatorOf(application).discard(selection, { ...options, ...watching }),
      ),
  ),
  stopJob: verb({ id }, ({ id }, { jobs }) => jobs.stop(id)),
  dismissJob: verb({ id }, ({ id }, { jobs }) => jobs.dismiss(id)),
  edit: verb(
    { application, id, revision: text, replay: flag, body: text, attributes: v.optional(attributes) },
    ({ application, id, ...change }, { account }) => account.operatorOf(application).edit(id, change),
  ),
  endConversation: verb(
    {
      application,
      handle,
      error: v.optional(v.strictObject({ code: v.number(), description: v.string() })),
      cleanup: flag,
      revision: text,
    },
    ({ application, handle, ...ending }, { account }) =>
      account.operatorOf(application).endConversation(handle, ending),
  ),
  reopenConversation: verb({ application, handle, revision: text }, ({ application, handle, revision }, { account }) =>
    account.operatorOf(application).reopenConversation(handle, { revision }),
  ),
  enableQueue: verb({ application, offSince: number }, ({ application, offSince }, { account }) =>
    account.operatorOf(application).enableQueue({ offSince }),
  ),
  disableQueue: verb({ application, reason: text }, ({ application, reason }, { account }) =>
    account.operatorOf(application).disableQueue({ reason }),
  ),
};
