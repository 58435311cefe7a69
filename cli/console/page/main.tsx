import './styles/base.css';
import './styles/shell.css';
import './styles/ladder.css';
import './styles/lists.css';
import './styles/detail.css';
import './styles/dialogs.css';
import { render } from 'preact';
import { isAccepted } from './api.ts';
import { listenForKeys } from './keyboard.ts';
import { refresh } from './queries.ts';
import { takeToken } from './token.ts';
import { Shell } from './views/shell.tsx';

await takeToken(isAccepted);
// Pasting a restarted console's address changes only the fragment, which reloads nothing.
addEventListener('hashchange', () => void takeToken(isAccepted).then(refresh));
listenForKeys();
render(<Shell />, document.body);
