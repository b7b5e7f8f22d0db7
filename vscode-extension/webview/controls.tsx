import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

/** A codicon. With no label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string }) {
  const spin = name === 'loading' ? ' codicon-modifier-spin' : '';
  const classes = `codicon codicon-${name}${spin}`;
  return label ? (
    <i class={classes} role="img" aria-label={label} />
  ) : (
    <i class={classes} aria-hidden="true" />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, disabled, onClick }: IconButtonProps) {
  return (
    <button
      class="quiet"
      type="button"
      title={label}
      aria-label={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

/** Text in a box that the keyboard can scroll. */
export function Output(props: { class: string; label: string; children: ComponentChildren }) {
  return (
    <div class={`output ${props.class}`} role="group" aria-label={props.label} tabIndex={0}>
      <pre>{props.children}</pre>
    </div>
  );
}

interface FoldProps {
  class: string;
  /** Names the button that opens it. */
  label: string;
  summary: ComponentChildren;
  /** Until the person opens or closes it. */
  isOpen?: boolean;
  children: ComponentChildren;
}

/** Renders its content only while it is open. Not `<details>`, whose summary may hold no link. */
export function Fold(props: FoldProps) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? props.isOpen ?? false;
  return (
    <div class={props.class}>
      <div class="line summary" onClick={() => choose(!isOpen)}>
        {props.summary}
        <button class="quiet" aria-label={props.label} aria-expanded={isOpen}>
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        </button>
      </div>
      {isOpen && props.children}
    </div>
  );
}
