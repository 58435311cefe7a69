import {
  checkPayloadFilter,
  DEATH_KINDS,
  InvalidInputError,
  type ListedStatus,
  type MessageFilter,
  queueNamed,
  type Selection,
} from '../../shared/operator/index.ts';
import type { FilterOptions, SelectionOptions } from '../grammar/options.ts';

export function filterOf(application: string, options: FilterOptions): MessageFilter {
  const { queue, status, component, conversation, error, search, cause, where, body } = options;
  const kind = DEATH_KINDS.find((known) => known === options.kind);
  if (kind !== options.kind) throw new InvalidInputError(`--kind must be one of ${DEATH_KINDS.join(', ')}.`);
  checkPayloadFilter({ where, body });
  return {
    queue: queue === undefined ? undefined : queueNamed(application, queue),
    // Not checked here, because the operator refuses an unknown status.
    status: status?.split(',').map((name) => name.trim() as ListedStatus),
    component,
    conversation,
    kind,
    error,
    search,
    cause,
    where,
    body,
    sentBefore: options.olderThan,
    sentAfter: options.newerThan,
  };
}

export function selectionOf(application: string, ids: readonly string[], options: SelectionOptions): Selection {
  const filter = filterOf(application, options);
  const isFiltered = options.all || Object.values(filter).some((value) => value !== undefined);
  const [first, second] = ids;
  if (first === undefined) {
    if (isFiltered) return { filter };
    throw new InvalidInputError('Say which messages: give ids, a filter such as --cause, or --all.');
  }
  if (isFiltered) throw new InvalidInputError('Give either ids, or filters and --all, but not both.');
  return second === undefined ? first : { ids };
}
