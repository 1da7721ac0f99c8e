// What the page leads with: the failure in a sentence, and what `whatif` found, each line a click.

import { byId, element, fill, momentRow, showScene } from "./dom.js";

export class Answers {
  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    this.key = "";
  }

  update() {
    const { failed, answer, line } = this.player;
    const key = JSON.stringify([failed.id, this.player.run.id, answer && failed.answers.indexOf(answer)]);
    if (key !== this.key) this.show();
    this.key = key;
    for (const [index, row] of [...byId("answer").querySelectorAll(".claim")].entries()) {
      row.classList.toggle("now", Boolean(line?.run) && answer?.lines[index].run === line?.run);
    }
  }

  show() {
    const { failed, answer, run } = this.player;
    const lead = byId("lead");
    lead.hidden = !answer;
    const others = failed.answers.filter((each) => each !== answer);
    fill(
      "failures",
      others.map((each) => momentRow({ ...each, last: each.frame, tone: "bad" }, () => this.open(each))),
    );
    if (!answer) return fill("answer", []);
    const place = failed === run ? `Frame ${answer.frame}` : `Run ${failed.id}, frame ${answer.frame}`;
    lead.replaceChildren(element("b", {}, `${place}: `), answer.text);
    lead.onclick = () => this.open(answer);
    const remarks = answer.remarks.map((text) => element("p", {}, text));
    fill("answer", [...answer.lines.map((line) => this.row(answer, line)), ...remarks]);
  }

  /** @param {Answer} answer */
  open(answer) {
    this.player.showFailure(answer);
    showScene();
  }

  /** @param {Answer} answer @param {Line} line */
  row(answer, line) {
    const onclick = () => {
      if (line.run === null) return this.open(answer);
      this.player.playLine(line);
      showScene();
    };
    const invitation = element("i", {}, line.run === null ? "" : `Play from frame ${line.first}`);
    const texts = [element("b", {}, line.title), invitation, element("span", {}, line.text)];
    if (line.scope) texts.push(element("small", {}, line.scope));
    return element("button", { className: "claim", onclick }, ...texts);
  }
}
