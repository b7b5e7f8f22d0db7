import * as vscode from 'vscode';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Notifications turn `[label](command:…)` into a link, so outside text must not hold that form. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(`Agent: ${messageOf(error)}`));
}

/** The status bar and a list would draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, '\\$&');
}
