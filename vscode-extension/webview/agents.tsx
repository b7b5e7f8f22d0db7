// The live tree of agents, their tasks, and whatever else goes on beside the turns.

import { useRef, useState } from 'preact/hooks';
import type { TaskAction } from '../src/chat/messages';
import type { TaskState } from '../src/protocol';
import { Fold, Icon, IconButton } from './controls';
import { act, send } from './host';

const KINDS = {
  agent: { icon: 'hubot', noun: 'agent' },
  task: { icon: 'circle-large', noun: 'task' },
  command: { icon: 'terminal', noun: 'command' },
  schedule: { icon: 'watch', noun: 'schedule' },
};

/** Rows keep their places this long after the pointer moves, so that a click hits the one it aims at. */
const AIM_MS = 1500;

export function Agents({ tasks, isWorking }: { tasks: TaskState[]; isWorking: boolean }) {
  const [placed, place] = useState<TaskState[]>();
  const timer = useRef<number>(undefined);
  const aim = () => {
    place(placed ?? tasks);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => place(undefined), AIM_MS);
  };
  const live = tasks.filter(({ kind, running }) => running || kind === 'task');
  // An agent that has ended still has a transcript, and can be resumed.
  if (live.length === 0 && !tasks.some(({ kind }) => kind === 'agent')) return null;

  const latest = new Map(tasks.map((task) => [task.id, task]));
  const rows = placed?.map((task) => latest.get(task.id) ?? task) ?? tasks;
  const tops = rows.filter(({ parent }) => !rows.some(({ id }) => id === parent));
  const free = tops.filter(({ kind }) => kind === 'task');
  const mayWait = isWorking && live.some(({ kind, parent }) => kind === 'agent' && !parent);
  const summary = (
    <>
      <Icon name="type-hierarchy-sub" />
      <span class="clipped grow">{counts(live) || 'All agents have ended'}</span>
      {mayWait && (
        <span onClick={(event) => event.stopPropagation()}>
          <IconButton
            icon="debug-continue"
            label="Move agents to the background"
            onClick={act('moveToBackground')}
          />
        </span>
      )}
    </>
  );
  return (
    <Fold class="agents" label="Agents and tasks" summary={summary} isOpen={live.length > 0}>
      <div class="rows" role="group" aria-label="Agents and tasks" tabIndex={0} onPointerMove={aim}>
        <Level level={tops.filter(({ kind }) => kind !== 'task')} all={rows} />
        {free.length > 0 && <p class="line muted">Tasks that no agent has</p>}
        <Level level={free} all={rows} />
      </div>
    </Fold>
  );
}

function counts(tasks: TaskState[]): string {
  const words = Object.entries(KINDS).flatMap(([kind, { noun }]) => {
    const { length } = tasks.filter((task) => task.kind === kind);
    return length === 0 ? [] : `${length} ${noun}${length === 1 ? '' : 's'}`;
  });
  return words.join(' · ');
}

function Level({ level, all }: { level: TaskState[]; all: TaskState[] }) {
  if (level.length === 0) return null;
  return (
    <ul>
      {level.map((task) => (
        <li key={task.id}>
          <Row {...task} />
          {task.kind === 'agent' && (
            <Level level={all.filter(({ parent }) => parent === task.id)} all={all} />
          )}
        </li>
      ))}
    </ul>
  );
}

function Row({ id, kind, title, state, running, cost }: TaskState) {
  const button = (action: TaskAction, icon: string, verb: string, disabled?: boolean) => (
    <IconButton
      icon={icon}
      label={`${verb} ${title}`}
      disabled={disabled}
      onClick={() => send({ type: 'task', action, id })}
    />
  );
  return (
    <div class={`work ${kind} ${running ? 'running' : ''}`}>
      <Icon name={KINDS[kind].icon} label={KINDS[kind].noun} />
      <span class="clipped name" title={title}>
        {kind === 'task' ? `${id} ${title}` : title}
      </span>
      <span class="clipped state muted" title={state}>
        {state}
      </span>
      {cost && <span class="cost muted">{cost}</span>}
      <span class="actions">
        {kind === 'agent' && button('open', 'go-to-file', 'Transcript of')}
        {kind === 'agent' && button('tell', 'comment', 'Message')}
        {kind !== 'task' && button('stop', 'stop-circle', 'Stop', !running)}
      </span>
    </div>
  );
}
