import { type Operator, type PageOptions, UnknownMessageError } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { FilterOptions } from '../grammar/options.ts';
import { filterOf } from '../input/selection.ts';
import { ago, errorText, timestamp } from '../output/format.ts';
import { showSearch } from '../output/progress.ts';
import { groupTable, morePages, table } from '../output/table.ts';
import { line } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

const NONE = 'No message matches.';

export async function list(
  session: Session,
  app: string,
  options: FilterOptions & PageOptions & { group?: boolean },
): Promise<Exit> {
  const operator = session.operator(app);
  const filter = filterOf(app, options);
  if (options.group) {
    const found = await operator.groups(filter, { onSearch: showSearch });
    const [largest] = found.groups;
    await session.answer({ ...found, groups: found.groups.slice(0, options.limit) }, () =>
      largest
        ? [
            ...groupTable(found, options.limit ?? 50),
            '',
            `${counted(found.total)}. To see one group: sqs-antidote list ${app} --cause ${largest.key}`,
          ]
        : [NONE],
    );
    return 'ok';
  }

  const page = await operator.list(filter, { ...options, onSearch: showSearch });
  const rows = page.entries.map(
    ({ id, queue, status, attempts, sentAt, dueAt, component, conversation, error, discarded }) => [
      id,
      queue ?? status,
      attempts,
      ago(sentAt),
      status === 'scheduled' && dueAt !== undefined ? timestamp(dueAt) : undefined,
      component,
      conversation,
      discarded && ago(discarded.at),
      discarded?.by,
      discarded?.reason,
      errorText(error),
    ],
  );
  const exact = await unlistedWithId(operator, filter.search, page.entries);
  await session.answer(page, () => [
    ...(rows.length > 0
      ? table(
          ['ID', 'WHERE', 'ATTEMPTS', 'SENT', 'DUE', 'COMPONENT', 'CONVERSATION', 'DISCARDED', 'BY', 'WHY', 'ERROR'],
          rows,
        )
      : [NONE]),
    ...(exact ? ['', line(`A ${exact.status} message has exactly that id: sqs-antidote show ${app} ${exact.id}`)] : []),
    ...morePages(page),
  ]);
  return 'ok';
}

/** A committed message is in no list, and one with another status may be outside this one. */
async function unlistedWithId(operator: Operator, search: string | undefined, listed: readonly { id: string }[]) {
  if (search === undefined || listed.some(({ id }) => id === search)) return undefined;
  return operator.show(search).catch((error: unknown) => {
    if (error instanceof UnknownMessageError) return undefined;
    throw error;
  });
}
