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

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  /** Until the person opens or closes it. */
  isOpen?: boolean;
  children: ComponentChildren;
}

/** Renders its content only while it is open. */
export function Fold(props: FoldProps) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? props.isOpen ?? false;
  const toggle = (click: MouseEvent) => {
    click.preventDefault();
    choose(!isOpen);
  };
  return (
    <details class={props.class} open={isOpen}>
      <summary onClick={toggle}>
        {props.summary}
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
      </summary>
      {isOpen && props.children}
    </details>
  );
}
