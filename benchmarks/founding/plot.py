"""The README's picture."""

import math

import matplotlib

matplotlib.use("Agg")
import matplotlib.pyplot as plt

LINES = {
    "per_hostname": ("Per-hostname pacing", "#d55e00", ":"),
    "request_per_job": ("One request per job", "#777777", "--"),
    "healthy": ("stillopen", "#0072b2", "-"),
}


def plot(results, rate, path):
    plt.rcParams.update({"font.size": 10, "axes.spines.top": False, "axes.spines.right": False})
    figure, (load, served) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
    for place, (name, (label, colour, style)) in enumerate(LINES.items()):
        result = results[name]
        load.barh(place, result.busiest_minute, 0.55, color=colour)
        load.annotate(
            f"{result.busiest_minute:,}",
            (result.busiest_minute, place),
            (5, 0),
            textcoords="offset points",
            va="center",
        )
        hours = sorted(result.served)
        still = [100 * (1 - (n + 1) / len(hours)) for n in range(len(hours))]
        text = f"{label}: mean {result.mean_served:.1f} h"
        served.plot([0, *hours], [100, *still], style, color=colour, linewidth=2, label=text)
    load.set_yticks(range(len(LINES)), [label for label, _, _ in LINES.values()])
    load.set(xlabel=f"Requests in the busiest minute ({math.ceil(rate * 60) + 1} are allowed)")
    load.margins(x=0.15)
    load.set_title("What the server sees", loc="left", weight="bold")
    served.set(xlabel="Hours since the employer removed the job", ylabel="Still served (%)")
    served.set(xlim=(0, 15), ylim=(0, 101))
    served.set_title("How long dead jobs are served", loc="left", weight="bold")
    served.legend(frameon=False, loc="upper right", fontsize=9)
    figure.savefig(path, dpi=130)
