export { INBOX_SCHEMA, type PruneOptions, prune } from './inbox.ts';
export { type OnceOptions, once } from './once.ts';
