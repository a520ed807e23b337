import { iconButton } from "../controls.js";
import { el, fill } from "../dom.js";
import { complain } from "../feedback.js";
import { fileSize } from "../format.js";
import { keep, kept } from "../keep.js";
import { me } from "../session.js";
import { fileView } from "./message.js";

/** @import { Attachment, Message } from "./outbox.js" */

/**
 * @param {File} file
 * @returns {Promise<Attachment>}
 */
export function readFile(file) {
  return new Promise((resolve, reject) => {
    if (file.size === 0) throw new Error(`${file.name} is empty.`);
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, media_type: file.type, size: file.size, data: String(reader.result).split(",").at(-1) ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. If it is a folder, attach the files in it.`));
    reader.readAsDataURL(file);
  });
}

/** The box in which a message is written. */
export class Composer {
  #key;
  /** @type {Attachment[]} */
  #files;
  #input = el("textarea", { rows: 1, "aria-label": "Message", dir: "auto" });
  #previews = el("div", "files");
  #stop;
  /** Settles once every file that has been chosen is read. @type {Promise<unknown>} */
  #read = Promise.resolve();
  #reading = el("p", { class: "reading hint", role: "status", hidden: true });

  /**
   * @param {string} key Under which unsent text is kept.
   * @param {{send: (message: Message) => unknown, sent?: () => unknown, stop?: () => unknown}} actions
   *   Once send has succeeded, the message leaves the box, and sent is called.
   */
  constructor(key, { send, sent, stop = () => {} }) {
    this.#key = key;
    this.#files = kept(`files:${key}`, []);
    this.#input.value = kept(`text:${key}`, "");
    this.#stop = iconButton("stop", "Stop", stop);
    this.#stop.className = "button square round";
    this.#stop.hidden = true;

    const submit = iconButton("send", "Send", async () => {
      await this.#read;
      const message = { text: this.#input.value.trim(), files: this.#files };
      if (!message.text && !message.files.length) return;
      await send(message);
      const text = this.#input.value.trimStart();
      this.#set({ text: text.startsWith(message.text) ? text.slice(message.text.length).trimStart() : text, files: this.#files.filter((file) => !message.files.includes(file)) });
      await sent?.();
    });
    submit.className = "button square round primary";
    const picker = el("input", { type: "file", multiple: true, hidden: true, "aria-label": "Files" });
    picker.addEventListener("change", () => this.#attach(picker.files).then(() => (picker.value = "")));

    this.#input.addEventListener("input", () => this.#textChanged());
    this.#input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
      event.preventDefault();
      submit.click();
    });
    this.#input.addEventListener("paste", (event) => {
      // A spreadsheet offers a picture of its cells beside their text, and the text is what is meant.
      const data = event.clipboardData;
      if (!data?.files.length || (data.types.includes("text/html") && data.types.includes("text/plain"))) return;
      event.preventDefault();
      this.#attach(data.files);
    });
    this.element = el("div", "composer", this.#previews, this.#reading,
      el("div", "line", picker, iconButton("attach", "Attach files", () => picker.click()), this.#input, this.#stop, submit));
    this.#drawFiles();
    requestAnimationFrame(() => this.#fit());
  }

  /**
   * @param {string} placeholder
   * @param {boolean} [stoppable]
   */
  update(placeholder, stoppable = false) {
    this.#input.placeholder = placeholder;
    if (!stoppable && document.activeElement === this.#stop) this.#input.focus();
    this.#stop.hidden = !stoppable;
  }

  /** Puts a message back, before whatever has been written since. @param {Message} message */
  restore({ text, files }) {
    this.#set({ text: `${text}\n${this.#input.value}`.trim(), files: [...files, ...this.#files] });
    this.#input.focus();
  }

  /** Leaves what is in the box for the composer that has another key. @param {string} key */
  async moveTo(key) {
    await this.#read;
    const rest = { text: this.#input.value, files: this.#files };
    this.#set({ text: "", files: [] });
    this.#key = key;
    this.#set(rest);
  }

  /** @param {HTMLElement} area */
  takeDropsOn(area) {
    area.addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      area.classList.add("dropping");
    });
    area.addEventListener("dragleave", () => area.classList.remove("dropping"));
    area.addEventListener("drop", (event) => {
      area.classList.remove("dropping");
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.#attach(event.dataTransfer.files);
    });
  }

  /** @param {FileList | null} chosen */
  #attach(chosen) {
    const files = [...(chosen ?? [])];
    return (this.#read = this.#read.then(() => this.#readAll(files)));
  }

  /** @param {File[]} files */
  async #readAll(files) {
    const room = Math.floor(me.max_body * 0.74); // base64 adds a third
    for (const file of files) {
      this.#reading.hidden = false;
      this.#reading.textContent = `Reading ${file.name}…`;
      try {
        if (this.#files.reduce((sum, { size }) => sum + size, file.size) > room) {
          throw new Error(`${file.name} does not fit. A message can carry ${fileSize(room)} of files.`);
        }
        const attachment = await readFile(file);
        this.#set({ text: this.#input.value, files: [...this.#files, attachment] });
      } catch (error) {
        complain(error);
      }
    }
    this.#reading.hidden = true;
  }

  /** @param {Message} message */
  #set({ text, files }) {
    this.#input.value = text;
    this.#files = files;
    keep(`files:${this.#key}`, files.length ? files : undefined);
    this.#textChanged();
    this.#drawFiles();
  }

  #textChanged() {
    keep(`text:${this.#key}`, this.#input.value || undefined);
    this.#fit();
  }

  #fit() {
    this.#input.style.height = "";
    if (this.#input.value) this.#input.style.height = `${this.#input.scrollHeight}px`;
  }

  #drawFiles() {
    fill(this.#previews, this.#files.map((file) => el("div", "staged", fileView(file, ""), iconButton("close", `Remove ${file.name}`, () => {
      this.#set({ text: this.#input.value, files: this.#files.filter((other) => other !== file) });
      this.#input.focus();
    }))));
  }
}
