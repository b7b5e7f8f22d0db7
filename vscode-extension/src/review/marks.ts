// Unreviewed hunks in the real file: decorations, and code lenses to keep or revert each.

import * as vscode from 'vscode';
import { setContext } from '../context';
import { Owner } from '../owner';
import type { Unreviewed } from '../protocol';
import type { Changes } from './changes';

const color = (name: string) => new vscode.ThemeColor(name);

export class Marks extends Owner implements vscode.CodeLensProvider {
  readonly onDidChangeCodeLenses: vscode.Event<void>;
  private readonly added = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: color('diffEditor.insertedLineBackground'),
      // High-contrast themes have this colour instead.
      borderStyle: 'dashed',
      borderWidth: '1px',
      borderColor: color('diffEditor.insertedTextBorder'),
      overviewRulerColor: color('editorOverviewRuler.addedForeground'),
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    }),
  );
  private readonly removed = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      borderStyle: 'solid',
      borderWidth: '2px 0 0 0',
      borderColor: color('editorGutter.deletedBackground'),
      overviewRulerColor: color('editorOverviewRuler.deletedForeground'),
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    }),
  );

  constructor(private readonly changes: Changes) {
    super();
    this.onDidChangeCodeLenses = changes.onChange;
    this.own(vscode.languages.registerCodeLensProvider({ scheme: 'file' }, this));
    this.own(changes.onChange(this.decorate, this));
    this.own(vscode.window.onDidChangeVisibleTextEditors(this.decorate, this));
    this.own(vscode.window.onDidChangeActiveTextEditor(this.decorate, this));
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    return (this.changes.of(uri)?.hunks ?? []).flatMap((hunk) => {
      const lens = (title: string, action: string, tooltip: string) =>
        new vscode.CodeLens(new vscode.Range(hunk.line, 0, hunk.line, 0), {
          title,
          tooltip,
          command: `tandem.action.${action}`,
          arguments: [{ selector: { uri: uri.toString(), hunk: hunk.id } }],
        });
      return [
        lens('$(check)\u00a0Keep', 'keep', 'Keep this change'),
        lens('$(discard)\u00a0Revert', 'revert', 'Revert this change'),
        lens(`+${hunk.new.length} −${hunk.old.length}`, 'openChanges', `Compare: ${hunk.prompt}`),
      ];
    });
  }

  private decorate(): void {
    const active = vscode.window.activeTextEditor?.document.uri;
    setContext('fileHasChanges', Boolean(active && this.changes.of(active)));
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const file = this.changes.of(document.uri);
      // Until the server catches up with typing, the editor moves the old marks itself.
      if (file && (file.version ?? document.version) !== document.version) continue;
      const hunks = file?.hunks ?? [];
      const marks = (isDeletion: boolean) =>
        hunks
          .filter((hunk) => (hunk.new.length === 0) === isDeletion)
          .map((hunk) => mark(hunk, document));
      editor.setDecorations(this.added, marks(false));
      editor.setDecorations(this.removed, marks(true));
    }
  }
}

function mark(hunk: Unreviewed, document: vscode.TextDocument): vscode.DecorationOptions {
  const last = hunk.line + Math.max(hunk.new.length, 1) - 1;
  const range = document.validateRange(
    new vscode.Range(hunk.line, 0, last, Number.MAX_SAFE_INTEGER),
  );
  if (hunk.old.length === 0) return { range };
  // Indented, because the old text could close a fence.
  const old = hunk.old.flatMap((line) => line.split('\r')).map((line) => `    ${line}`);
  return {
    range,
    hoverMessage: new vscode.MarkdownString(`Before the agent:\n\n${old.join('\n')}`),
  };
}
