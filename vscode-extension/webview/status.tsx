import type { Status } from '../src/protocol';
import { act } from './host';

export function Pickers({ status: { mode, model, effort } }: { status: Status }) {
  return (
    <>
      <button
        class={`quiet mode ${mode}`}
        title="Change mode"
        aria-label={`Mode: ${mode}`}
        onClick={act('changeMode')}
      >
        <span class="clipped">{mode}</span>
      </button>
      <button
        class="quiet model"
        title={`Change model (${model ?? 'none'})`}
        aria-label={`Model: ${model ?? 'none'}`}
        onClick={act(model ? 'changeModel' : 'setApiKey')}
      >
        <span class="clipped">{model?.slice(model.indexOf('/') + 1) ?? 'No model'}</span>
      </button>
      {effort && (
        <button
          class="quiet effort"
          title="Change effort"
          aria-label={`Effort: ${effort}`}
          onClick={act('changeEffort')}
        >
          {effort}
        </button>
      )}
    </>
  );
}

export function Usage({ status: { contextTokens, contextWindow, costUsd } }: { status: Status }) {
  const used = contextTokens > 0 && contextWindow > 0;
  const percent = Math.ceil((100 * contextTokens) / contextWindow);
  const tokens = `${contextTokens.toLocaleString()} of ${contextWindow.toLocaleString()} tokens`;
  const cost = costUsd ? ` · $${costUsd.toFixed(costUsd < 0.1 ? 3 : 2)}` : '';
  return (
    <div class="usage" title={tokens}>
      {used && `${percent}% of context${cost}`}
    </div>
  );
}
