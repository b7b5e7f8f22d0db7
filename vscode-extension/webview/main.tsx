import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/transcript.css';
import './styles/markdown.css';
import './styles/dock.css';

import { render } from 'preact';
import { App } from './app';
import { keepChordsOutOfText } from './chord';
import { send } from './host';

const root = document.getElementById('chat');
if (root) render(<App />, root);

for (const name of ['focus', 'blur']) {
  window.addEventListener(name, () => send({ type: 'focused', hasFocus: name === 'focus' }));
}
keepChordsOutOfText();
send({ type: 'ready' });
send({ type: 'focused', hasFocus: document.hasFocus() });
