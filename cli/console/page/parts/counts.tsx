// What a list can learn only by reading all of its pages.
import { useEffect, useState } from 'preact/hooks';
import { figure } from '../../../words.ts';
import { useQuery, useStatus } from '../queries.ts';
import { type AppRoute, filterOf, readsBodies } from '../route.ts';
import { stored } from '../stored.ts';
import { Button, Pattern } from './basics.tsx';

const useGroups = (route: AppRoute) =>
  useQuery(
    'groups',
    { application: route.app, filter: filterOf(route) },
    readsBodies(route) ? 'after-commands' : 15_000,
  );

const Counted = ({ route }: { route: AppRoute }) => {
  const { value, error } = useGroups(route);
  return <>{value ? figure(value.total) : error ? 'an unknown number' : '…'}</>;
};

/** How many messages a list has on all its pages. */
export function Total({ route }: { route: AppRoute }) {
  const [asked, setAsked] = useState<string>();
  const counts = useStatus(route.app).value;
  const { status, queue, ...others } = filterOf(route);
  const filter = JSON.stringify(filterOf(route));
  const isAllDead = (status ?? queue) === 'dead' && (queue ?? status) === 'dead';
  if (counts && isAllDead && Object.values(others).every((one) => one === undefined)) return <>{figure(counts.dead)}</>;
  if (!readsBodies(route) || asked === filter) return <Counted route={route} />;
  return (
    <>
      more <Button onClick={() => setAsked(filter)}>Read every body to count them</Button>
    </>
  );
}

/** A cause's key is only a hash. Its text is remembered, for when no message has that cause any more. */
export function CauseName({ route }: { route: AppRoute }) {
  const { app: application, cause, status, queue, conversation } = route;
  const remembered = stored<string>('cause', cause);
  const found = useQuery('causeText', { application, filter: { cause, status, queue, conversation } }, 'once');
  useEffect(() => (found.value ? remembered.set(found.value) : undefined), [found.value]);
  const text = remembered.useValue();
  const isLooking = found.value === undefined && !found.error;
  return <Pattern text={text ?? (isLooking ? '…' : `${cause}, which no message has now`)} />;
}
