# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The hydraulic system
#
# An airliner lifts its landing gear with oil at 3000 psi (207 bar). Three papers diagnose faults in
# such a system ([Shen and Zhao 2022](https://doi.org/10.3390/act11070182) and
# [2023](https://doi.org/10.3390/aerospace10010055);
# [Qu et al. 2026](https://doi.org/10.3390/machines14030320)), and all rely on a
# simulation that is not public. This chapter builds an open one. It then asks a question that comes
# before any machine learning: which faults leave a trace in the sensors at all?

# %% tags=["parameters"]
profile = "quick"  # or "full", which is what the published book shows
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from hfd_core import plots
from hfd_core.book import Chapter, say
from hfd_core.runs import describe
from hfd_core.signals import add_noise
from hfd_core.simulators import hydraulic
from hfd_core.simulators.hydraulic import laws, reference
from hfd_core.simulators.hydraulic.units import ATMOSPHERE, BAR, PSI

chapter = Chapter("hydraulic_system", profile)

# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
chapter.findings_here()

# %% [markdown]
# ## The circuit
#
# The layout is an A320's. Three supplies, named green, yellow and blue, never share oil, so that one
# burst pipe cannot drain them all.

# %% tags=["hide-input"]
plots.show(
    plots.schematic(),
    """The three supplies and the landing-gear cylinder. Rounded boxes mark the six faults. The
    circles are the pressure sensors at the pump, after the filter, and at the cylinder; each has a
    flow meter beside it.""",
)

# %% [markdown]
# Follow the oil up the green side. The **pump** draws from the reservoir and varies its displacement
# to hold the pressure. A **check valve** stops oil from running back, and a **filter** cleans it.
# The line after the filter is the **manifold**. On it sit an **accumulator**, a bottle of nitrogen
# that gives oil when the pump falls behind, and a **relief valve**, which spills oil if the pressure
# climbs too high. The **servo valve** joins one side of the cylinder to the manifold and the other
# to the reservoir. Side A, the piston side, lifts the gear; side B, the rod side, brings it back.
#
# ## The laws
#
# Each law below is one short function in `hfd_core/simulators/hydraulic/laws.py`.
#
# **Orifices.** The valve's edges, the filter and the pump's leak are sharp openings of area $a$. By
# Bernoulli's law, the flow $Q$ grows as the root of the pressure drop $\Delta p$:
#
# $$
# Q = C_d\, a \sqrt{\frac{2}{\rho}}\; \frac{\Delta p}{(\Delta p^2 + \Delta p_0^2)^{1/4}}
# $$
#
# Here $\rho$ is the oil's density and $C_d = 0.7$. The fraction is just $\sqrt{\Delta p}$ once the
# drop is well above $\Delta p_0 = 0.5$ bar. Below that it is linear, as slow, laminar flow is.
#
# **Chambers.** Oil is a very stiff spring. Pressure rises when more enters a volume $V$ than it has
# room for:
#
# $$
# \dot p = \frac{\beta_e}{V}\Bigl(\sum Q - \dot V\Bigr),
# \qquad
# \frac{1}{\beta_e} \approx \frac{1 - \phi}{\beta} + \frac{\phi}{p}
# $$
#
# The bulk modulus $\beta$ is the liquid's stiffness, and $\beta_e$ that of liquid and bubbles
# together. The bubbles fill a share $\phi$ of the volume, which by Boyle's law shrinks as the
# absolute pressure $p$ rises. An air content $\phi_0$ is quoted at atmospheric pressure, so
# $\phi \approx \phi_0\, p_\text{atm} / p$. (The code counts every flow as liquid at atmospheric
# pressure. That conserves the oil exactly, and lets the liquid stiffen by 1% under full pressure.)
# Warm oil is lighter, softer and thinner, so each run's temperature sets $\rho$, $\beta$ and the
# leakage to the aircraft's other users.

# %% tags=["hide-input"]
gauge = np.linspace(0, 210, 200)
figure, [[ax]] = plots.panels(height=2.8)
for air, style in [(0.2, "-"), (5, "--"), (15, ":")]:
    oil = laws.oil_at(hydraulic.Fluid(), temperature_c=40.0, air_percent=float(air))
    # The bulk modulus is the liquid in a unit volume, over its slope with pressure.
    content, slope = np.transpose([laws.liquid_content(p * BAR + ATMOSPHERE, oil) for p in gauge])
    state = "healthy" if air < 1 else "air"
    color = plots.colors([state])[state]
    ax.plot(gauge, content / slope / 1e9, style, color=color, linewidth=2, label=f"{air}% air")
ax.set(xlabel="pressure (bar)", ylabel="effective bulk modulus (GPa)")
plots.legend(figure)
plots.show(figure, "Air makes the oil spongy at low pressure, and matters less as it is squeezed.")

# %% [markdown]
# **Pumps.** A pump of displacement $D$ at speed $n$ delivers $Q = \alpha D n$. A small
# regulator, the compensator, sets the fraction $\alpha$ of full displacement, with a lag $\tau$:
#
# $$
# \tau\,\dot\alpha = \operatorname{clip}\Bigl(\frac{p_\text{set} - p_p}{\Delta p_\text{droop}},\,0,\,1\Bigr) - \alpha
# $$
#
# So the pump's pressure $p_p$ *droops* below its setting in proportion to the flow. That droop is
# the only way for a pressure sensor to see a leak in the pump.
#
# **Accumulator and relief valve.** The accumulator is filled with gas to its *precharge*, and holds
# no oil below that pressure. Above it, the gas obeys $p V_\text{gas}^{1.4} = \text{constant}$. The
# relief valve is an orifice that opens in proportion to the pressure beyond its *cracking* pressure.
#
# **Piston.** The piston at position $x$ moves the gear, of effective mass $m$. The pressures $p_A$
# and $p_B$ act on the areas $A_A$ and $A_B$, against the gear's weight, dry friction, viscous
# friction $b$ and the end stops:
#
# $$
# m\,\ddot x = p_A A_A - p_B A_B - F_\text{load} - F_\text{dry}\operatorname{sign}\dot x - b\,\dot x + F_\text{stop}
# $$
#
# A worn seal lets the flow $k\,(p_A - p_B)$ past the piston, where $k$ is its leakage coefficient.
#
# **Transfer unit.** Once green and yellow differ by more than a threshold, the higher one drives a
# motor, whose shaft drives a pump in the lower one. The flow grows with the excess.
#
# ## Parameters
#
# Shen and Zhao give the speeds, the pressures and the accumulator, in Table 1 of both their papers.
# The rest is ours: round values that are usual for such parts, fixed before any classifier was
# trained. *Stall* is the force at full supply pressure, 104 kN.

# %% tags=["hide-input"]
table = hydraulic.parameter_table()
repeated = table.duplicated(["parameter", "value"]) & table.part.str.endswith("pump")
table[~repeated].map(
    lambda cell: plots.pretty(cell) if isinstance(cell, str) else f"{cell:g}"
).set_index(["part", "parameter"]).style

# %% [markdown]
# The electric and turbine pumps are listed where they differ from the one above. A real engine pump
# feeds the whole aircraft. Ours feeds one cylinder and is sized for it, which makes a leak of a
# given size easier to see; [the CNN chapter](../papers/multichannel_cnn.ipynb) measures by how much.
#
# ## A healthy run
#
# In the `landing-gear` scenario the valve lifts the gear from 2 to 8 s, and lowers it from 10 to
# 16 s. Otherwise it is shut.

# %%
channels = list(hydraulic.SENSORS)[:8]  # three pressures, three flows, position and speed
healthy = hydraulic.run("landing-gear", channels=channels)
plots.show(
    plots.signals(healthy, columns=2, row_height=1.35),
    """One healthy cycle. While the piston moves, the supply pressure droops by a few bar. When it
    meets its stop, the flow falls to a trickle of leakage. Cylinder pressure and flow are those
    of side A.""",
)

# %% [markdown]
# Why does the cylinder pressure sag at 8 s and *rise* at 16 s, when the valve shuts? One side is
# trapped at full pressure, and even a healthy seal lets oil seep across until both sides are equal.
#
# ## The faults
#
# Each fault is one parameter, with ranges from the two papers by Shen and Zhao. **Severity** runs
# from 0, the worst value that still counts as healthy, to 1, the worst that they publish. Faults
# can be combined, as in `"pump_leak+air"`.

# %% tags=["hide-input"]
pd.DataFrame(
    {
        "parameter": fault.parameter,
        "healthy": " to ".join(f"{end:g}" for end in sorted(set(fault.healthy))),
        "faulty": "{:g} to {:g}".format(*sorted(fault.faulty)),
        "as severity": "{:.2f} to {:g}".format(*fault.published_severities),
    }
    for fault in hydraulic.FAULTS.values()
).set_axis([plots.pretty(name) for name in hydraulic.FAULTS])

# %% tags=["hide-input"]
telling = {
    "pump_leak": "pump_pressure",
    "filter_blockage": "filter_pressure",
    "cylinder_leak": "cylinder_flow",
    "valve_blockage": "speed",
    "air": "cylinder_pressure",
    "weak_relief": "pump_flow",
}
figure, axes = plots.panels(3, 2, height=6.5, sharex=True)
for ax, (fault, channel) in zip(axes.flat, telling.items(), strict=True):
    mildest = hydraulic.FAULTS[fault].published_severities[0]
    conditions = {
        "healthy": hydraulic.Condition(),
        "mildest": hydraulic.with_faults(**{fault: mildest}),
        "worst": hydraulic.with_faults(**{fault: 1}),
    }
    runs = hydraulic.run("landing-gear", conditions, channels=[channel])
    palette = plots.colors(["healthy", fault])
    ax.plot(runs.time, runs[0], color=palette["healthy"], linewidth=2.5, alpha=0.5)
    ax.plot(runs.time, runs[1], "--", runs.time, runs[2], "-", color=palette[fault], linewidth=1.3)
    ax.set(title=plots.pretty(fault), ylabel=f"{plots.pretty(channel)}\n({runs.unit.item()})")
for ax in axes[-1]:
    ax.set_xlabel("time (s)")
plots.show(
    figure,
    """Each fault in a channel that shows it: healthy as the broad grey line, the mildest
    published fault dashed, and the worst solid.""",
)

# %% [markdown]
# - A **pump leak** makes the pump displace more oil, so it droops further. At its worst the pump
#   reaches full displacement while the gear rises, and the accumulator has to help.
# - A **blocked filter** costs pressure only while oil flows. The accumulator rounds the corners.
# - A **cylinder leak** keeps oil flowing after the piston has reached its stop.
# - A **blocked valve** slows the piston a little. The blockage narrows a port in series with the
#   valve's own opening, and even at 3 mm the port is the wider of the two.
# - **Air** leaves a steady stroke alone. It shows as the lift starts, and whenever the valve shuts
#   and traps the oil.
# - A **weak relief spring** at its worst spills most of the pump's flow. At its mildest it does
#   nothing, and the dashed line lies on the healthy one. We return to that below.
#
# ## Losing an engine
#
# The fault studies use green alone. The other two supplies matter when an engine fails. Its pump
# then runs down over 3 s. With both engines gone, the electric pumps lose their generators too, and
# a small windmill, the **ram air turbine**, swings out into the airstream.

# %% tags=["hide-input"]
one_out, both_out = hydraulic.run("engine-out")[0], hydraulic.run("both-engines-out")[0]
supplies = {"filter_pressure": "green", "yellow_pressure": "yellow", "blue_pressure": "blue"}
figure, [axes] = plots.panels(1, 2, height=3.2, sharey=True)
for ax, run, title in zip(axes, [one_out, both_out], ["engine 1", "both engines"], strict=True):
    for (channel, name), style in zip(supplies.items(), ["-", "--", ":"], strict=True):
        psi = run.sel(channel=channel) * BAR / PSI
        ax.plot(run.time, psi, style, color=plots.colors([name])[name], linewidth=2, label=name)
    ax.set(title=f"{title} lost at 5 s", xlabel="time (s)")
axes[0].set_ylabel("manifold pressure (psi)")
plots.legend(figure)
plots.show(
    figure,
    """Left: green sinks until the transfer unit catches it, and still lifts the gear at 25 s.
    Right: green and yellow live on their accumulators and collapse when those are empty, while the
    ram air turbine, deployed at 10 s, holds blue.""",
)

# %% [markdown]
# ## Which faults can be seen at all?
#
# So far each fault was compared with a twin that was equal in all else. A mechanic has no twin.
# `simulate` therefore draws every healthy parameter from its range, and also varies what nobody
# controls. We call that the **nuisance**, and one factor, `spread`, scales all of it.

# %% tags=["hide-input"]
pd.DataFrame(
    {"nominal": getattr(hydraulic.Condition(), name), "± at spread 1": reach}
    for name, reach in hydraulic.NUISANCE.items()
).set_axis(list(hydraulic.NUISANCE)).style.format("{:g}")

# %% [markdown]
# ### A fault that does nothing
#
# Here we use the 2023 paper's scenario, `noise-study`: two cycles in 50 s.
#
# A weak spring lowers the relief valve's cracking pressure from 3400 psi to between 2600 and 3300.
# But the pump holds only 3000 psi. The simulator records whether the valve ever opened, and marks
# the run as `observable` only if it did.

# %%
count = chapter.pick(quick=100, full=1000)  # the quick profile simulates fewer runs
weak = hydraulic.simulate("noise-study", {"weak_relief": count}, seed, channels=["pump_flow"])
about = describe(weak)  # a table with a row for each run
about["flow"] = weak.mean("time").values.ravel()

# %% tags=["hide-input"]
figure, [[ax]] = plots.panels(height=2.8)
palette = plots.colors(["weak_relief", "healthy"])
for seen, state, marker, label in [
    (True, "weak_relief", "o", "the valve opened"),
    (False, "healthy", "x", "it never opened"),
]:
    part = about[about.observable == seen]
    ax.plot(part.relief_psi, part.flow, marker, color=palette[state], markersize=3, label=label)
ax.set(xlabel="cracking pressure (psi)", ylabel="mean pump flow (L/min)")
plots.legend(figure)
plots.show(figure, "Above the pump's own pressure, a weak spring changes nothing.")

# %% tags=["hide-input"]
hidden = 1 - about.observable.mean()
ceiling = 100 * (1 - hidden / 6)
say(f"""The valve stays shut in {hidden:.0%} of {count:,} runs. That is to be expected, since 3/7 of
    the published range lies above 3000 psi. Those runs *are* healthy runs, as far as any sensor can tell. The 2023
    paper has six equally common states: healthy, and every fault but the blocked valve. In our
    model no method can average more than about **{ceiling:.0f}%** on those. The paper reports 98.25%,
    so its circuit or its data must differ from ours; perhaps its pressure overshoots 3000 psi. We
    keep the published range, and leave such runs out when we judge a paper's claim.""")

# %% [markdown]
# ### Faults that hide in the nuisance
#
# The other faults always act, but their trace may be smaller than the scatter among healthy runs.
# To measure that without a classifier, we add noise at 40 dB (1% of each signal), and average each
# channel over half seconds. For each average we ask how far the faulty runs' mean $\mu_f$ lies from
# the healthy runs' $\mu_h$, in standard deviations, and keep the most telling half second:
#
# $$
# d = \max_t \frac{|\mu_f - \mu_h|}{\sqrt{(\sigma_f^2 + \sigma_h^2)/2}}
# $$
#
# For two bell curves of equal width, one threshold is right 69% of the time at $d = 1$, 84% at 2 and
# 98% at 4. Note that $\sigma_f$ includes the scatter from mild to severe, so $d$ understates a fault
# with a wide range, such as the weak spring.


# %%
def separation(spread):
    """d for each fault and channel, over the observable runs."""
    states = ["healthy", *hydraulic.FAULTS]
    runs = hydraulic.simulate(
        "landing-gear", count, seed, states=states, channels=channels, spread=spread
    )
    means = add_noise(runs, snr_db=40, seed=seed).coarsen(time=50).mean()  # 50 samples: 0.5 s
    by_state = means.isel(run=means.observable).groupby("label")
    mu, variance = by_state.mean(), by_state.var()
    d = abs(mu - mu.sel(label="healthy")) / np.sqrt((variance + variance.sel(label="healthy")) / 2)
    return (
        d.max("time").to_pandas().loc[states[1:]].rename(index=plots.pretty, columns=plots.pretty)
    )


d = {spread: separation(spread) for spread in [0.5, 1, 2]}
plots.show(
    plots.heat_table(d[1], "separation d", top=6),
    """How far each fault stands out from healthy runs in each single channel. The blocked valve is
    faint in all of them. Air and the pump leak show in few.""",
)

# %% [markdown]
# The pump leak does not show in the flows, because the meter sits after the leak. It shows only as
# a droop, and a droop looks like a pump that is set a little low. A blocked valve slows the piston,
# but so does a smaller command, and during the lift so does a heavier load. Telling those apart takes
# several readings together, which is what a classifier is for.
#
# The size of the nuisance is our choice, and it sets how hard the task is. Here is each fault's best
# channel with half and with double the nuisance.

# %% tags=["hide-input"]
best = pd.DataFrame({spread: table.max(axis="columns") for spread, table in d.items()})
best.rename_axis(index=None, columns="d at a spread of").style.format("{:.1f}").format_index(
    "{:g}", axis="columns"
)

# %% [markdown]
# ## Is the solution right?
#
# The equations are *stiff*: a pressure can settle in under a millisecond, while a stroke takes
# seconds. The library solves them with a compiled Rosenbrock method that chooses its own steps. We
# check it against SciPy's LSODA at a tolerance of $10^{-9}$, with all six faults at once.

# %%
everything = hydraulic.with_faults(**dict.fromkeys(hydraulic.FAULTS, 0.7))
ours = hydraulic.run("noise-study", {"all six": everything})
exact = reference.with_scipy(hydraulic.SCENARIOS["noise-study"], everything)
error = reference.relative_error(ours.values[0], exact).max()
say(f"The largest rms error of any channel is {1e6 * error:.0f} millionths of its range.")

# %% [markdown]
# That checks the solver. The library's tests check the equations: against closed forms for the
# orifice, the accumulator, the piston's steady speed and its natural frequency, and for conservation
# of oil. Nothing here has been checked against a real aircraft. The model has no pump ripple, no
# waves in the pipes and no heating; its air never dissolves, its load is constant, and its
# reservoirs never run dry.
#
# ## Your own scenario
#
# A scenario lists when the valve moves. Here it shuts in mid-stroke, with the gear hanging on the
# oil. Try another fault, or a heavier gear with
# `circuit=hydraulic.Circuit(cylinder=hydraulic.Cylinder(load=40e3))`.

# %%
hang = hydraulic.Scenario(
    duration=10,
    valve=[(1, 0.8), (3, 0)],  # (time in s, opening from -1 to 1)
    channels=["position", "cylinder_pressure"],
)
twins = {"healthy": hydraulic.Condition(), "cylinder_leak": hydraulic.with_faults(cylinder_leak=1)}
runs = hydraulic.run(hang, twins)
plots.show(
    plots.signals(runs),
    """When the valve shuts, the pressure rings briefly. It then climbs as the two sides even out,
    until the rod's area alone carries the load. A leak gets there sooner, and the gear sinks faster.""",
)

# %% [markdown]
# ## About this run

# %% tags=["remove-input"]
green = one_out.sel(channel="filter_pressure", time=24).item() * BAR / PSI
blue = both_out.sel(channel="blue_pressure")[-1].item() * BAR / PSI
faint = best[1].nsmallest(2)
chapter.finish([
    f"""A handful of laws give all three supplies and six faults. Our solver agrees with SciPy's to
    {1e6 * error:.0f} millionths of each signal's range.""",
    f"""With one engine out, the transfer unit holds green at {green:.0f} psi at rest. With both out, the
    turbine holds blue at {blue:.0f} psi.""",
    f"""{hidden:.0%} of the runs with a weak relief spring cannot be told from healthy ones, because
    the valve never opens. On the 2023 paper's six states, that caps accuracy near {ceiling:.0f}%.""",
    f"""Of the faults that do act, the {faint.index[0]} and the {faint.index[1]} are the faintest:
    {faint.iloc[0]:.1f} and {faint.iloc[1]:.1f} standard deviations from healthy, in their best
    channels.""",
    f"""That depends on how much healthy runs scatter. With half our scatter the {faint.index[0]}
    stands out by {best.loc[faint.index[0], 0.5]:.1f}, and with double by
    {best.loc[faint.index[0], 2]:.1f}.""",
])  # fmt: skip
