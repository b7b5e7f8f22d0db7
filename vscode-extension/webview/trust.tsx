// The question whether to trust the folder. The agent does not wait for it.

import { DENIALS } from '../src/chat/messages';
import { revealHidden } from '../src/hidden';
import type { Approval } from '../src/protocol';
import { useArmed } from './approval';
import { arrange } from './choices';
import { Fold, Icon } from './controls';
import { Details } from './details';
import { send } from './host';

/** Closed during a turn, so that a click meant for a tool's card cannot land on its buttons. */
export function Trust({ approval, isWorking }: { approval: Approval; isWorking: boolean }) {
  const title = revealHidden(approval.title);
  const summary = (
    <>
      <Icon name="shield" />
      <span class="grow">{title}</span>
    </>
  );
  return (
    <Fold key={isWorking} class="trust" label={title} summary={summary} isOpen={!isWorking}>
      <Question approval={approval} />
    </Fold>
  );
}

function Question({ approval }: { approval: Approval }) {
  const { id, detail } = approval;
  const isArmed = useArmed();
  return (
    <>
      {detail && <Details label="What needs trust" text={detail} />}
      <div class="buttons">
        {arrange(approval).once.map((choice) => (
          <button
            disabled={!isArmed}
            onClick={() => send({ type: 'approve', id, choice: choice.id })}
          >
            {choice.short}
          </button>
        ))}
        <button disabled={!isArmed} onClick={() => send({ type: 'reject', id })}>
          {DENIALS.trust}
        </button>
      </div>
    </>
  );
}
