// What the page can ask for. The page takes its types from here, and the operator does all the deciding.
import * as v from 'valibot';
import { verb } from './define-verb.ts';
import { causeText, countConversations, lookUp, show, statuses, topCause } from './reads.ts';
import { attributes, filter, flag, number, rung, selection, text } from './schemas.ts';

const application = v.string();
const [id, handle] = [v.string(), v.string()];
const bulk = { application, selection, total: v.number(), limit: number, rate: number };

const conversations = { application, status: v.picklist(['held', 'ended']), search: text };

/** These change nothing, and are all that a read-only console has. */
export const QUERIES = {
  session: verb({}, (_, { account, readOnly }) => ({ label: account.label, readOnly })),
  applications: verb({}, (_, { account }) => account.applications()),
  jobs: verb({}, (_, { jobs }) => jobs.list()),
  status: verb({ application }, ({ application }, { account }) => account.operatorOf(application).status()),
  mayCommand: verb(
    { application },
    async ({ application }, { account, readOnly }) => !readOnly && account.operatorOf(application).mayCommand(),
  ),
  statuses: verb({ applications: v.array(application) }, ({ applications }, { account }) =>
    statuses(account, applications),
  ),
  outcomes: verb({ id, complete: flag }, ({ id }, { account, jobs }) =>
    jobs.outcomes(id, (name) => account.operatorOf(name)),
  ),
  groups: verb({ application, filter }, ({ application, filter }, { account, searches, signal }) =>
    searches.run(application, filter, (onSearch) =>
      account.operatorOf(application).groups(filter, { signal, onSearch }),
    ),
  ),
  topCause: verb({ application }, ({ application }, { account, signal }) =>
    topCause(account.operatorOf(application), signal),
  ),
  causeText: verb({ application, filter }, ({ application, filter }, { account, signal }) =>
    causeText(account.operatorOf(application), filter, signal),
  ),
  list: verb(
    { application, filter, cursor: text, oldestFirst: flag },
    ({ application, filter, ...page }, { account, searches, signal }) =>
      searches.run(application, filter, (onSearch) =>
        account.operatorOf(application).list(filter, { ...page, signal, onSearch }),
      ),
  ),
  searchProgress: verb({ application, filter }, ({ application, filter }, { searches }) =>
    searches.progressOf(application, filter),
  ),
  show: verb({ application, id }, ({ application, id }, { account }) => show(account.operatorOf(application), id)),
  lookUp: verb({ application, id }, ({ application, id }, { account }) => lookUp(account.operatorOf(application), id)),
  preview: verb(
    { application, selection, toReplay: flag },
    ({ application, selection, toReplay }, { account, searches, signal }) =>
      searches.run(
        application,
        typeof selection === 'object' && 'filter' in selection ? selection.filter : {},
        (onSearch) => account.operatorOf(application).preview(selection, { signal, toReplay, onSearch }),
      ),
  ),
  listConversations: verb({ ...conversations, cursor: text }, ({ application, ...page }, { account, signal }) =>
    account.operatorOf(application).listConversations({ ...page, signal }),
  ),
  countConversations: verb(conversations, ({ application, ...list }, { account, signal }) =>
    countConversations(account.operatorOf(application), { ...list, signal }),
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
    {
      application,
      id,
      revision: text,
      replay: flag,
      body: text,
      attributes: v.optional(attributes),
      forget: v.optional(v.array(v.string())),
    },
    ({ application, ...edit }, { account }) => account.operatorOf(application).command({ verb: 'edit', ...edit }),
  ),
  endConversation: verb(
    {
      application,
      handle,
      error: v.optional(v.strictObject({ code: v.number(), description: v.string() })),
      cleanup: flag,
      revision: text,
    },
    ({ application, ...ending }, { account }) =>
      account.operatorOf(application).command({ verb: 'endConversation', ...ending }),
  ),
  reopenConversation: verb(
    { application, handle, revision: text, thisSideOnly: flag },
    ({ application, ...options }, { account }) =>
      account.operatorOf(application).command({ verb: 'reopenConversation', ...options }),
  ),
  openCircuit: verb({ application, name: v.string(), reason: text }, ({ application, ...options }, { account }) =>
    account.operatorOf(application).command({ verb: 'openCircuit', ...options }),
  ),
  closeCircuit: verb(
    { application, name: v.string(), reason: text, openSince: number },
    ({ application, ...options }, { account }) =>
      account.operatorOf(application).command({ verb: 'closeCircuit', ...options }),
  ),
  enableQueue: verb({ application, offSince: number }, ({ application, offSince }, { account }) =>
    account.operatorOf(application).command({ verb: 'enableQueue', offSince }),
  ),
  disableQueue: verb({ application, reason: text }, ({ application, reason }, { account }) =>
    account.operatorOf(application).command({ verb: 'disableQueue', reason }),
  ),
};
