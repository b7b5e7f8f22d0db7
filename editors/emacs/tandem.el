;;; tandem.el --- Use the Tandem agent through Eglot  -*- lexical-binding: t -*-

;; Package-Requires: ((emacs "30.1"))

;;; Commentary:

;; Eglot gives each buffer one server, and that should stay your language's.  So Eglot starts and
;; owns Tandem's connection here, but manages no buffer with it.  This file tells it of the
;; project's buffers instead, and shows its diagnostics, in standard LSP.  See docs/emacs.md.

;;; Code:

(require 'eglot)

(defconst tandem-version "0.1.0"
  "The version of the server that this file was released with.")

(defvar tandem-command '("tandem" "lsp")
  "The program to start, and its arguments.")

(defvar-keymap tandem-map
  :doc "Tandem's commands.  Bind this to a prefix key."
  "p" #'tandem-prompt
  "c" #'tandem-chat
  "a" #'tandem-actions
  "y" #'tandem-approve
  "n" #'tandem-reject
  "d" #'tandem-show-diff
  "x" #'tandem-cancel)

;;;; The connection

(defclass tandem-server (eglot-lsp-server) ())

(defvar tandem--servers nil "One for each project.")
(defvar tandem--told nil "The other version of the server that has been warned of.")
(defvar tandem--timer nil "Sends the changes once the command that made them has ended.")
(defvar-local tandem--server nil "The server that knows this buffer.")
(defvar-local tandem--uri nil)
(defvar-local tandem--version 0)
(defvar-local tandem--changes nil "Those that are not sent yet, the latest first.")
(defvar-local tandem--coming nil "The bounds, buffer size and LSP range of the next change.")
(defvar-local tandem--tick nil "The text's tick when all its changes were last accounted for.")

(cl-defmethod eglot-client-capabilities ((_ tandem-server))
  "Count columns in characters, as Emacs does."
  '( :general (:positionEncodings ["utf-32"])
     :workspace (:applyEdit t :workspaceEdit (:documentChanges t))
     :window (:showDocument (:support t))))

(defun tandem--server-of (file)
  "Return the running server whose project holds FILE."
  (seq-find (lambda (server)
              (and (jsonrpc-running-p server)
                   (file-in-directory-p file (project-root (eglot--project server)))))
            tandem--servers))

(defun tandem--connect ()
  "Return the server for the current buffer, and start it if need be."
  (or (and tandem--server (jsonrpc-running-p tandem--server) tandem--server)
      (tandem--server-of default-directory)
      (let ((eglot-sync-connect t)
            (project (or (project-current) (cons 'transient (expand-file-name default-directory)))))
        (when (file-remote-p default-directory)
          (user-error "Tandem works on local files only"))
        (unless (executable-find (car tandem-command))
          (user-error "Agent: Cannot find `%s'.  Put it on PATH, or set `tandem-command'"
                      (car tandem-command)))
        ;; No buffer has this major mode, so Eglot gives none to this server.
        (eglot '(tandem) project 'tandem-server tandem-command '("tandem"))
        (car tandem--servers))))

(defun tandem--check-version (server)
  "Warn once if SERVER was not released with this file."
  (let ((version (plist-get (eglot--server-info server) :version)))
    (unless (member version (list tandem-version tandem--told))
      (setq tandem--told version)
      (lwarn 'tandem :warning "tandem.el is %s and the server %s. Update the older one."
             tandem-version version))))

(defun tandem--connected (server)
  "If SERVER is Tandem, tell it of its project's buffers."
  (when (tandem-server-p server)
    (tandem--check-version server)
    (setq tandem--servers (cons server (seq-filter #'jsonrpc-running-p tandem--servers)))
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (cond ((not tandem--server) (tandem--attach))
              ;; A restart.  The chat comes along, though it is outside the project.
              ((equal (eglot--project tandem--server) (eglot--project server))
               (tandem--attach server)))))))

(add-hook 'eglot-connect-hook #'tandem--connected)

(defun tandem--request (method params)
  "Send the request METHOD with PARAMS, after any unsent change."
  (let ((server (tandem--connect)))
    (tandem--send-all)
    (condition-case failure
        (jsonrpc-request server method params :timeout 30)
      (jsonrpc-error (user-error "Agent: %s" (alist-get 'jsonrpc-error-message (cddr failure)))))))

(defun tandem--execute (command &rest arguments)
  "Run the server's COMMAND with ARGUMENTS."
  (tandem--request :workspace/executeCommand `(:command ,command :arguments ,(vconcat arguments))))

(cl-defmethod eglot-handle-notification
  ((_ tandem-server) (_ (eql window/showMessage)) &key message &allow-other-keys)
  "Show MESSAGE as it is."
  (message "%s" message))

;;;; Buffers

(defun tandem--attach (&optional server)
  "Tell SERVER, or else that of the file's project, of the current buffer."
  (tandem--detach)
  (when-let* ((file buffer-file-name)
              ((not (file-remote-p file)))
              (server (or server (tandem--server-of file))))
    (setq tandem--server server
          tandem--uri (eglot-path-to-uri file)
          tandem--version 0
          tandem--changes nil
          tandem--tick (buffer-chars-modified-tick))
    (add-hook 'before-change-functions #'tandem--before-change nil t)
    (add-hook 'after-change-functions #'tandem--after-change nil t)
    (add-hook 'clone-indirect-buffer-hook #'tandem--forget nil t)
    (add-hook 'after-save-hook #'tandem--saved nil t)
    (add-hook 'after-revert-hook #'tandem--saved nil t)
    (add-hook 'kill-buffer-hook #'tandem--detach nil t)
    (add-hook 'change-major-mode-hook #'tandem--detach nil t)
    (add-hook 'completion-at-point-functions #'tandem--complete -90 t)
    (tandem--notify :textDocument/didOpen
                    `(:languageId "text" :version 0 :text ,(tandem--text)))))

(add-hook 'after-change-major-mode-hook #'tandem--attach)
(add-hook 'after-set-visited-file-name-hook #'tandem--attach)

(defun tandem--detach ()
  "Tell the server that the current buffer is closed."
  (when tandem--server
    (tandem--notify :textDocument/didClose nil)
    (tandem--forget)))

(defun tandem--forget ()
  "Stop speaking for the file in the current buffer."
  (without-restriction (remove-overlays nil nil 'tandem t))
  (setq tandem--server nil))

(defun tandem--notify (method document &rest params)
  "Send METHOD with PARAMS about this buffer, described further by DOCUMENT."
  (when (and tandem--server (jsonrpc-running-p tandem--server))
    (jsonrpc-notify tandem--server method
                    `(:textDocument (:uri ,tandem--uri ,@document) ,@params))))

(defun tandem--text (&optional start end)
  "Return the text from START to END, with a ? for each byte that JSON cannot hold."
  (without-restriction
    (let ((text (string-to-multibyte
                 (buffer-substring-no-properties (or start (point-min)) (or end (point-max))))))
      ;; `replace-regexp-in-string' would take minutes over an image.
      (if (string-match-p "[\x3fff80-\x3fffff]" text)
          (concat (mapcar (lambda (char) (if (< char #x3fff80) char ??)) text))
        text))))

(defun tandem--range (start end)
  "Return the LSP range from START to END."
  (list :start (tandem--position start) :end (tandem--position end)))

(defun tandem--position (at)
  "Return the LSP position of AT."
  (without-restriction
    (list :line (1- (line-number-at-pos at))
          :character (- at (save-excursion (goto-char at) (pos-bol))))))

(defun tandem--region (range)
  "Return the start and the end of the LSP RANGE, as a list."
  (let* ((eglot-move-to-linepos-function #'eglot-move-to-utf-32-linepos)
         (region (eglot-range-region range)))
    (list (car region) (cdr region))))

;; A change through an indirect buffer runs none of this buffer's hooks.  `track-changes' misses it,
;; and breaks in a clone.  The tick gives any such change away, and the whole text is then sent.

(defun tandem--in-step-p ()
  "Whether every change to the current buffer's text has been noted."
  (and tandem--server (eql tandem--tick (buffer-chars-modified-tick))))

(defun tandem--before-change (start end)
  "Note that the text from START to END is about to change."
  (setq tandem--coming
        (and (tandem--in-step-p) (list start end (buffer-size) (tandem--range start end)))))

(defun tandem--after-change (start _ length)
  "Note that LENGTH characters at START were replaced, and send that soon."
  (pcase-let ((`(,from ,to ,size ,range) tandem--coming))
    (when (and range (<= from start (+ start length) to) (not (tandem--in-step-p)))
      (push `(:range ,range :text ,(tandem--text from (+ to (- (buffer-size) size))))
            tandem--changes)
      (setq tandem--tick (buffer-chars-modified-tick))))
  ;; `translate-region' announces one change and reports many, all with the same tick.
  (unless tandem--coming (setq tandem--tick nil))
  (setq tandem--coming nil)
  (unless (memq tandem--timer timer-list)
    (setq tandem--timer (run-at-time 0 nil #'tandem--send-all))))

(defun tandem--send-changes ()
  "Tell the server what has changed in the current buffer."
  (when-let* ((changes (cond ((tandem--in-step-p) tandem--changes)
                             (tandem--server `((:text ,(tandem--text)))))))
    (setq tandem--changes nil
          tandem--coming nil
          tandem--tick (buffer-chars-modified-tick))
    (tandem--notify :textDocument/didChange `(:version ,(cl-incf tandem--version))
                    :contentChanges (vconcat (reverse changes)))))

(defun tandem--send-all ()
  "Tell the servers what has changed in any buffer."
  (dolist (buffer (buffer-list))
    (when (buffer-local-value 'tandem--server buffer)
      (with-current-buffer buffer (tandem--send-changes)))))

(defun tandem--saved ()
  "Tell the server that the buffer and its file agree."
  (tandem--send-changes)
  (tandem--notify :textDocument/didSave nil))

(defun tandem--buffer (server uri)
  "Return the buffer that SERVER knows as URI."
  (seq-find (lambda (buffer)
              (and (eq (buffer-local-value 'tandem--server buffer) server)
                   (equal (buffer-local-value 'tandem--uri buffer) uri)))
            (buffer-list)))

;;;; The chat, and other files that the server shows

(define-minor-mode tandem-chat-mode
  "Mode of Tandem's chat, which never needs saving."
  :lighter " Agent"
  :interactive nil
  :keymap (define-keymap "C-c C-c" #'tandem-send "C-c C-k" #'tandem-cancel
            "TAB" #'completion-at-point)
  (setq-local create-lockfiles nil)
  (setq header-line-format "C-c C-c send   C-c C-k cancel   TAB complete @file or /command")
  (auto-save-mode -1)
  (visual-line-mode)
  (add-hook 'after-change-functions (lambda (&rest _) (restore-buffer-modified-p nil)) nil t))

(cl-defmethod eglot-handle-request
  ((server tandem-server) (_ (eql window/showDocument))
   &key uri selection takeFocus &allow-other-keys)
  "Show the file URI of SERVER, with point at SELECTION, and go there if TAKEFOCUS."
  ;; Not in here, where Eglot takes SERVER for the server of every buffer.
  (run-at-time 0 nil #'tandem--show server (eglot-uri-to-path uri) selection (eq takeFocus t))
  '(:success t))

(defun tandem--show (server file selection focus)
  "Show SERVER's FILE, with point at SELECTION.  If FOCUS, go there."
  ;; A model wrote the file, so it gets to set no variable.
  (with-current-buffer (let ((revert-without-query '("")) (enable-local-variables nil))
                         (find-file-noselect file))
    (if focus (pop-to-buffer (current-buffer)) (display-buffer (current-buffer)))
    (setq default-directory (project-root (eglot--project server)))
    (unless (eq tandem--server server) (tandem--attach server))
    (when (equal (file-name-nondirectory file) "chat.md") (tandem-chat-mode))
    (when selection (goto-char (car (tandem--region selection))))))

;;;; Edits and diagnostics

(cl-defmethod eglot-handle-request
  ((server tandem-server) (_ (eql workspace/applyEdit)) &key edit &allow-other-keys)
  "Apply the EDIT of SERVER, unless its buffer has changed since."
  (cl-destructuring-bind (&key textDocument edits) (aref (plist-get edit :documentChanges) 0)
    (with-current-buffer (or (tandem--buffer server (plist-get textDocument :uri))
                             (jsonrpc-error "Its buffer is closed"))
      (tandem--send-changes)
      (if-let* ((refusal (cond (buffer-read-only "it is read-only")
                               ((/= (plist-get textDocument :version) tandem--version)
                                "it has changed"))))
          `(:applied :json-false :failureReason ,refusal)
        (tandem--apply edits)
        (tandem--send-changes)
        '(:applied t)))))

(defun tandem--apply (edits)
  "Apply EDITS to the current buffer, as an undo step of their own."
  ;; In the chat, point goes on after text that is added to the prompt.
  (let ((point (copy-marker (point) tandem-chat-mode)))
    (undo-boundary)
    (without-restriction
      (atomic-change-group
        (seq-doseq (edit (reverse edits))
          (pcase-let ((`(,start ,end) (tandem--region (plist-get edit :range))))
            (goto-char start)
            (delete-region start end)
            (insert (plist-get edit :newText))))))
    (undo-boundary)
    (goto-char point)
    (set-marker point nil)))

(cl-defmethod eglot-handle-notification
  ((server tandem-server) (_ (eql textDocument/publishDiagnostics))
   &key uri diagnostics &allow-other-keys)
  "Show the DIAGNOSTICS of SERVER in URI: approvals and unreviewed changes."
  (when-let* ((buffer (tandem--buffer server uri)))
    (with-current-buffer buffer
      (without-restriction
        (remove-overlays nil nil 'tandem t)
        (seq-doseq (diagnostic diagnostics)
          (cl-destructuring-bind (&key range severity message &allow-other-keys) diagnostic
            (let ((overlay (apply #'make-overlay (append (tandem--region range) '(nil nil t))))
                  (note (concat "\n" (replace-regexp-in-string "^" "  │ " message))))
              (put-text-property 0 1 'cursor t note)
              (overlay-put overlay 'tandem t)
              (overlay-put overlay 'face 'underline)
              (overlay-put overlay 'after-string
                           (propertize note 'face (if (= severity 2) 'warning 'shadow))))))))))

;;;; Commands

(defun tandem--selection ()
  "Return the region, or else point, as an LSP range."
  (tandem--range (or (use-region-beginning) (point)) (or (use-region-end) (point))))

(defun tandem-prompt (text)
  "Send TEXT to the agent, with the file's name and the region."
  (interactive "sAgent: ")
  (tandem--connect)
  (tandem--execute "tandem.prompt" text
                   (and tandem--server (not tandem-chat-mode)
                        `(:active (:uri ,tandem--uri :range ,(tandem--selection))))))

(defun tandem-actions ()
  "Choose one of the agent's code actions at point or on the region."
  (interactive)
  (tandem--connect)
  (unless tandem--server (user-error "Agent: This buffer is not a file of the project"))
  (let* ((actions (tandem--request :textDocument/codeAction
                                   `( :textDocument (:uri ,tandem--uri) :range ,(tandem--selection)
                                      :context (:diagnostics [] :triggerKind 1))))
         (commands (mapcar (lambda (action)
                             (cons (string-remove-prefix "Agent: " (plist-get action :title))
                                   (plist-get action :command)))
                           actions))
         (completion-ignore-case t))
    (unless commands (user-error "Agent: No actions here"))
    (let ((choice (minibuffer-with-setup-hook (:append #'minibuffer-completion-help)
                    (completing-read "Agent: " commands nil t))))
      (when-let* ((command (cdr (assoc-string choice commands t))))
        (apply #'tandem--execute (plist-get command :command)
               (append (plist-get command :arguments) nil))))))

(defun tandem--complete ()
  "Complete @ references and slash commands, in the chat and in `agent:' comments."
  (when-let* (((and tandem--server (jsonrpc-running-p tandem--server)))
              ((or tandem-chat-mode (save-excursion (search-backward "agent:" (pos-bol) t))))
              (found (tandem--request :textDocument/completion
                                      `( :textDocument (:uri ,tandem--uri)
                                         :position ,(tandem--position (point)))))
              (edits (mapcar (lambda (item) (plist-get item :textEdit)) (plist-get found :items))))
    (let ((texts (mapcar (lambda (edit) (plist-get edit :newText)) edits)))
      ;; The server has matched and ranked them.
      `(,@(tandem--region (plist-get (car edits) :range))
        ,(lambda (typed _ action)
           (pcase action
             ('metadata '(metadata (display-sort-function . identity)))
             ('t (copy-sequence texts))
             ('nil (cond ((cdr texts) typed) ((equal typed (car texts))) (t (car texts))))
             ('lambda (and (member typed texts) t))))))))

(defun tandem-chat ()
  "Open the chat."
  (interactive)
  (tandem--execute "tandem.chat"))

(defun tandem-send ()
  "Send the prompt at the top of the chat."
  (interactive)
  (tandem--execute "tandem.send"))

(defun tandem-approve ()
  "Answer the oldest approval with its first choice."
  (interactive)
  (tandem--execute "tandem.approve"))

(defun tandem-reject (&optional comment)
  "Deny the oldest approval.  With a prefix argument, ask for a COMMENT."
  (interactive (list (and current-prefix-arg (read-string "Comment: "))))
  (tandem--execute "tandem.reject" nil comment))

(defun tandem-show-diff ()
  "Show the diff of the oldest approval."
  (interactive)
  (tandem--execute "tandem.showDiff"))

(defun tandem-cancel ()
  "End the running turn."
  (interactive)
  (tandem--execute "tandem.cancel"))

(provide 'tandem)
;;; tandem.el ends here
