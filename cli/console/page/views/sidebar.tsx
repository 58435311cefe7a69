import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { openDialog } from '../dialogs/dialog.tsx';
import { ShortcutsDialog } from '../dialogs/shortcuts.tsx';
import { healthOf } from '../parts/health.ts';
import { Link } from '../parts/link.tsx';
import { Button } from '../parts/small.tsx';
import { useQuery, useSession, useStatus } from '../queries.ts';
import { figure } from '../words.ts';

export const useApplications = () => useQuery('applications', {}, 60_000);

export function Sidebar({ app }: { app: string | undefined }) {
  const session = useSession().value;
  // A role that may operate one application need not be allowed to list them.
  const names = useApplications().value ?? (app ? [app] : []);
  const nav = useRef<HTMLElement>(null);
  useLayoutEffect(
    () =>
      void nav.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest', inline: 'center' }),
    [app, names.length],
  );
  return (
    <aside class="sidebar">
      <Link class="brand" to={{}}>
        <img src="/icon.svg" alt="" width={24} height={24} /> sqs-antidote
      </Link>
      <p class="account">
        {session?.label} {session?.readOnly && <span class="badge busy">Read-only</span>}
      </p>
      <nav ref={nav} aria-label="Applications">
        <Link to={{}} aria-current={app === undefined}>
          All applications
        </Link>
        {names.map((name) => (
          <Entry key={name} name={name} current={name === app} />
        ))}
      </nav>
      <footer>
        <Theme />
        <Button variant="quiet" shortcut="?" onClick={() => openDialog(<ShortcutsDialog />)}>
          Shortcuts
        </Button>
      </footer>
    </aside>
  );
}

function Entry({ name, current }: { name: string; current: boolean }) {
  const { value: status, error } = useStatus(name, 15_000);
  const health = status && !error ? healthOf(status) : undefined;
  return (
    <Link to={{ app: name }} aria-current={current} title={error?.message ?? health?.text}>
      <i class={`dot ${health?.tone ?? 'plain'}`} />
      <span>{name}</span>
      {status?.on === false && <b class="badge bad">Off</b>}
      {status && status.dead > 0 && <b class="badge bad">{figure(status.dead)}</b>}
    </Link>
  );
}

const THEMES = ['auto', 'light', 'dark'];

function Theme() {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <Button variant="quiet" onClick={() => setTheme(THEMES[THEMES.indexOf(theme) + 1] ?? 'auto')}>
      Theme: {theme}
    </Button>
  );
}
