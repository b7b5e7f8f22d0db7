import * as vscode from 'vscode';

/** A part whose listeners and registrations end with it. */
export class Owner implements vscode.Disposable {
  private readonly owned: vscode.Disposable[] = [];

  protected own<Part extends vscode.Disposable>(part: Part): Part {
    this.owned.push(part);
    return part;
  }

  dispose(): void {
    for (const part of this.owned.splice(0).reverse()) part.dispose();
  }
}
