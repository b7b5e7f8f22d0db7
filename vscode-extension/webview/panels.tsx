// The strips between the transcript and the prompt.

import type { Surroundings } from '../src/chat/messages';
import type { GoalState } from '../src/protocol';
import { Fold, Icon, IconButton } from './controls';
import type { Conversation } from './conversation';
import { act } from './host';

const TODO_ICONS = {
  pending: 'circle-large',
  in_progress: 'arrow-circle-right',
  completed: 'pass',
};

export function Goal({ goal: { condition, paused, turns, reason } }: { goal: GoalState }) {
  return (
    <section class="goal" aria-label="Goal">
      <div class="line">
        <Icon name="target" />
        <b>{paused ? 'Goal paused' : 'Goal'}</b>
        <span class="clipped grow" title={condition}>
          {condition}
        </span>
        <IconButton
          icon={paused ? 'play' : 'debug-pause'}
          label={paused ? 'Resume the goal' : 'Pause the goal'}
          onClick={act(paused ? 'resumeGoal' : 'pauseGoal')}
        />
        <IconButton icon="close" label="Clear the goal" onClick={act('clearGoal')} />
      </div>
      {reason && (
        <p class="clipped muted" title={reason}>
          After {turns} {turns === 1 ? 'turn' : 'turns'}: {reason}
        </p>
      )}
    </section>
  );
}

export function Todos({ todos }: Pick<Conversation, 'todos'>) {
  if (todos.length === 0) return null;
  const done = todos.filter(({ status }) => status === 'completed').length;
  const current = todos.find(({ status }) => status === 'in_progress');
  const summary = (
    <>
      <Icon name="checklist" />
      <b>
        To-do {done}/{todos.length}
      </b>
      <span class="clipped grow">{current?.content}</span>
    </>
  );
  return (
    <Fold class="todos" label="To-do list" summary={summary}>
      <ul>
        {todos.map(({ content, status }) => (
          <li class={`line ${status}`}>
            <Icon name={TODO_ICONS[status]} label={status.replace('_', ' ')} />
            {content}
          </li>
        ))}
      </ul>
    </Fold>
  );
}

export function Held({ prompts }: { prompts: Conversation['held'] }) {
  if (prompts.length === 0) return null;
  return (
    <ul aria-label="Waiting prompts">
      {prompts.map(({ text, queued }) => (
        <li class="line" title={text}>
          <Icon name="history" />
          <b>{queued ? 'Next turn' : 'Next step'}</b>
          <span class="clipped grow">{text}</span>
        </li>
      ))}
    </ul>
  );
}

export function ChangesBar({ files, added, removed }: Surroundings['changes']) {
  if (files === 0) return null;
  return (
    <div class="line changes">
      <button class="quiet" title="Review changes" onClick={act('reviewChanges')}>
        <Icon name="diff-multiple" />
        {files} {files === 1 ? 'file' : 'files'}
        <span class="plus">+{added}</span>
        <span class="minus">−{removed}</span>
      </button>
      <span class="grow" />
      <button aria-label="Keep all" title="Keep all" onClick={act('keepAll')}>
        Keep
      </button>
      <button aria-label="Revert all" title="Revert all" onClick={act('revertAll')}>
        Revert
      </button>
    </div>
  );
}

export function Stopped({ reason, hasFolder }: { reason: string; hasFolder: boolean }) {
  return (
    <div class="card" role="alert">
      <header>
        <Icon name="error" />
        <h2>The agent is not running</h2>
      </header>
      <p>{reason}</p>
      <div class="buttons">
        <button class="primary" onClick={act(hasFolder ? 'restart' : 'openFolder')}>
          {hasFolder ? 'Restart' : 'Open folder'}
        </button>
        <button onClick={act('showLog')}>Show log</button>
      </div>
    </div>
  );
}
