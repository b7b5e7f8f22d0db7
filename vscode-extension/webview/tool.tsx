import { Fold, Icon, Output } from './controls';
import type { ToolCall } from './conversation';
import { Diff } from './diff';
import { FileLink, isFileReference } from './links';
import type { Activity } from './transcript';

const UNFINISHED = {
  idle: ['circle-slash', 'interrupted'],
  working: ['loading', 'running'],
  waiting: ['bell', 'waiting'],
} as const;

/** Terminal colour and cursor codes. */
// eslint-disable-next-line no-control-regex
const ESCAPES = /\u001b\[[0-9;?]*[a-zA-Z]/g;

export function Tool({ call, activity }: { call: ToolCall; activity: Activity }) {
  const { name, title, live, end } = call;
  const [icon, state] = end
    ? end.ok
      ? ['check', 'done']
      : ['error', 'failed']
    : UNFINISHED[call.outlastsTurn ? 'working' : activity];
  const output = (end?.output ?? live).replace(ESCAPES, '').trimEnd();
  const summary = (
    <>
      <Icon name={icon} label={state} />
      <b>{name}</b>
      <span class="clipped subject" title={title}>
        {isFileReference(title) ? <FileLink reference={title} /> : title}
      </span>
      <span class="clipped grow outcome" title={end?.summary}>
        {end?.summary}
      </span>
    </>
  );
  return (
    <Fold
      class={`tool ${state}`}
      label={`${name} ${title}`}
      summary={summary}
      isOpen={!end && live !== ''}
    >
      {end?.diff && <Diff diff={end.diff} />}
      {output && (
        <Output class={end ? 'whole' : 'live'} label="Output">
          {output}
        </Output>
      )}
    </Fold>
  );
}
