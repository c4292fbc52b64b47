"""For each key of every file but intent.toml, a test that fails if wloop ignores that key.

`ignoring.py` checks that they do. Keys are given by kind of file, separated by spaces.
"""

AGENT, GATE, WORKFLOW = (f"tests/keys/test_{it}_keys.py::" for it in ("agent", "gate", "workflow"))
STEPS, ROUNDS = "tests/runs/test_steps.py::", "tests/runs/test_rounds.py::"
FIRES, LISTENERS = "tests/firing/test_fires.py::", "tests/firing/test_listeners.py::"
JUDGMENT, PERSONAS = "tests/profile/test_judgment.py::", "tests/personas/test_rules.py::"
GITHUB = "plugins/github/tests/test_polling_settings.py::"
SLACK = "plugins/slack/tests/test_thread_polling.py::"
APPROVAL = (
    "approval.mode approval.window approval.rule.when approval.rule.mode approval.rule.window"
)
OWN_APPROVAL = APPROVAL.replace("approval", "gates.approval")
DELAYS = WORKFLOW + "test_an_approval_table_delays_plans_by_its_rule_and_steps_by_its_mode"


def of_loops_and_steps(test, keys, *, loop="", step=""):
    return {
        f"{AGENT}{test}[loop]": {"loop": f"{keys} {loop}"},
        f"{AGENT}{test}[step]": {"step agent": f"{keys} {step}"},
    }


PROOFS = {
    # workflow.toml, and its steps
    WORKFLOW + "test_which_workflows_run_and_in_what_order": {
        "workflow": "summary provider when order enabled templates key step.use",
        "config: workflows": "enabled observe only_when",
        "config": "workflows",
        "step notify.self": "text",
    },
    WORKFLOW + "test_whose_events_count_and_how_deep_a_chain_goes": {
        "workflow": "trigger.on trigger.actors trigger.depth",
        "step task.set": "prop value",
    },
    WORKFLOW + "test_limits_for_a_day": {"workflow": "limits.per_day limits.per_unit_per_day"},
    DELAYS + "[workflow.toml]": {"workflow": OWN_APPROVAL, "step gate.open": "name"},
    DELAYS + "[config.toml]": {"config: workflows": OWN_APPROVAL},
    DELAYS + "[gates.toml]": {"gates": f"{APPROVAL} gates.*.kind"},
    WORKFLOW + "test_a_step_chooses_its_turns_intent_stage_and_runner_and_another_dismisses_it": {
        "step turn.start": "intent stage runner",
        "step turn.dismiss": "reason",
    },
    WORKFLOW + "test_when_a_proposal_is_repeated_and_what_it_carries": {
        "workflow": "drafts.withdraw.when drafts.withdraw.reason",
        "step draft.propose": "text effects repeat_after repeat_after_sent purpose",
        "config": "drafts.repeat_after",
    },
    WORKFLOW + "test_a_step_names_a_role": {
        "step turn.start": "role",
    },
    WORKFLOW + "test_a_step_names_its_delivery": {
        "step draft.propose": "delivery",
    },
    WORKFLOW + "test_when_workspaces_are_looked_at_and_offered_for_removal": {
        "config": "sweep.slow cleanup.stale_workspace",
    },
    WORKFLOW + "test_the_grace_of_a_finished_workspace": {"config": "cleanup.workspace_grace"},
    STEPS + "test_an_observer_and_the_plan_change_nothing": {"workflow": "observe"},
    STEPS + "test_a_schedule_with_little_room_comes_round_to_every_unit": {
        "workflow": "trigger.schedule limits.per_run",
    },
    STEPS + "test_marks_tell_what_was_handled_and_limits_hold_the_rest": {
        "workflow": "marks limits.cooldown",
    },
    STEPS + "test_a_gate_holds_only_the_steps_that_need_it": {"workflow": "step.id step.needs"},
    "tests/looping/test_graphs.py::test_max_parallel_steps_run_at_once": {
        "workflow": "max_parallel",
    },
    "tests/looping/test_graphs.py::test_the_runs_cap_is_shared_by_steps_that_run_at_once": {
        "workflow": "max_usd",
    },
    "tests/looping/test_graphs.py::"
    "test_a_failure_skips_only_its_descendants_and_each_step_is_handed_its_needs": {
        "step agent": "handoff",
    },
    "tests/test_release_gates.py::test_refusals_come_in_order": {
        "workflow": "release_gate.step release_gate.field release_gate.pass release_gate.daily_max "
        "release_gate.fail_closed",
    },
    "tests/test_items.py::test_drafts_for_each_person_follow_their_items": {
        "step draft.propose": "items per",
        "step items.resolve": "resolution",
    },
    WORKFLOW + "test_steps_move_a_task": {"step task.verb": "verb until on"},
    # loop.toml, and agent steps
    **of_loops_and_steps(
        "test_who_works_and_who_judges",
        "goal.file agent model max_rounds max_usd context checks.judge.file checks.agent "
        "checks.model checks.permissions",
        loop="repo",
    ),
    **of_loops_and_steps(
        "test_what_a_round_may_not_touch_and_when_it_has_stalled",
        "protect stall",
        loop="execute.file",
        step="instruction.file",
    ),
    **of_loops_and_steps("test_how_long_checks_may_take", "timeout checks.command checks.timeout"),
    **of_loops_and_steps(
        "test_what_a_reader_has_to_hand_in",
        "output.*.type output.*.description output.*.required output.*.values",
        loop="execute.permissions",
        step="permissions",
    ),
    AGENT + "test_a_loops_phases_have_their_own_prompts_and_agents": {
        "loop": "execute.prompt.file execute.agent execute.model verify.prompt.file verify.agent "
        "verify.model verify.permissions",
    },
    AGENT + "test_a_loop_works_in_place_or_in_a_session": {
        "loop": "in_place session check verify.file",
    },
    AGENT + "test_who_works_and_who_judges": {"workflow": "repo"},
    # Automations and personas
    AGENT + "test_a_projects_and_a_personas_agent_and_the_files_of_prompts": {
        "automation": "prompt.file persona repo trigger.webhook",
        "persona": "prompt.file agent",
        "config": "projects.match projects.agent agents.*.model agents.*.driver",
    },
    AGENT + "test_which_messages_a_listener_takes_and_whose": {
        "automation": "summary trigger.listen trigger.event senders.rule.ids senders.rule.ignore "
        "senders.rule.require_approval",
    },
    AGENT + "test_a_workspace_trigger_keeps_to_its_repository": {
        "automation": "trigger.workspace trigger.repo",
    },
    AGENT + "test_an_automations_table_delays_what_posts_nothing": {
        "automation": "gates.approval.mode gates.approval.window",
    },
    AGENT + "test_a_listener_keeps_to_its_channel": {"automation": "trigger.channel"},
    "tests/test_automation_commands.py::test_list_show_and_next": {
        "automation": "trigger.schedule trigger.tz chore",
    },
    AGENT + "test_a_webhook_takes_only_calls_with_its_signature": {
        "automation": "trigger.signature trigger.secret_env",
    },
    "tests/test_webhooks.py::"
    "test_the_limits_are_counted_from_rows_and_only_new_fires_use_them_up": {
        "automation": "trigger.per_minute",
    },
    FIRES + "test_a_guard_that_says_no_is_not_one_that_is_broken": {
        "automation": "guard guard_timeout",
    },
    FIRES + "test_fires_queue_in_order_or_are_skipped_on_record_and_a_day_is_capped": {
        "automation": "overlap daily_max",
    },
    FIRES + "test_ask_me_wins_and_an_approved_fire_replays_its_snapshot": {
        "automation": "require_approval",
    },
    AGENT + "test_a_held_fire_expires": {"automation": "hold_expires"},
    FIRES + "test_a_hold_runs_once_it_has_elapsed_and_no_turn_is_live": {"automation": "hold"},
    FIRES + "test_a_pinned_account_and_model_serve_the_wake": {"automation": "agent model"},
    FIRES + "test_a_fire_starts_a_workflow_with_its_payload_fenced": {"automation": "workflow"},
    LISTENERS + "test_a_broken_listener_catches_up_and_one_that_was_off_does_not": {
        "automation": "enabled",
    },
    LISTENERS + "test_on_github_a_pause_keeps_a_fire_and_a_delay_asks_the_file_again": {
        "automation": "trigger.mentioned gates.approval.rule.when gates.approval.rule.mode "
        "gates.approval.rule.window",
    },
    "tests/firing/test_triggers.py::test_a_customer_the_boss_and_a_stranger": {
        "automation": "senders.others senders.rule.groups senders.rule.persona",
        "plugin slack": "api_url",
    },
    PERSONAS + "test_a_caller_has_its_own_name_and_rights_and_no_others": {
        "persona": "watches acts_for",
    },
    PERSONAS + "test_the_blocks_are_filtered_and_capped": {"persona": "ambient"},
    PERSONAS + "test_waking_another_gains_no_tool_unless_it_accepts_the_caller": {
        "persona": "tools accepts",
    },
    "tests/keys/test_other_keys.py::test_a_personas_summary_is_shown": {"persona": "summary"},
    # config.toml
    AGENT + "test_an_agent_has_its_own_variables": {
        "config": "agent agents.*.command agents.*.env"
    },
    AGENT + "test_who_writes_a_brief_and_of_how_much": {
        "config": "headless.model brief.agent brief.model brief.max_input_bytes",
    },
    AGENT + "test_where_a_units_turns_are_placed": {
        "config": "placement.match placement.repo placement.shared",
    },
    "tests/stores/test_opening.py::"
    "test_a_newer_database_is_refused_untouched_even_by_who_has_it_open": {
        "config": "database_url"
    },
    "tests/api/test_guard.py::test_only_the_daemons_own_names_reach_it": {"config": "public_url"},
    "tests/test_agent_setup.py::test_which_agents_it_finds": {"config": "agents.*.home"},
    "tests/agents/test_private_home.py::test_listed_logins_are_bound_and_can_be_renewed": {
        "config": "agents.*.logins",
    },
    "tests/agents/test_codex.py::test_the_cap_stops_it_while_it_runs": {
        "config": "turns.max_usd agents.*.price.input agents.*.price.output",
    },
    "plugins/session/tests/test_open.py::"
    "test_the_agent_is_confined_and_has_a_terminal_of_its_own": {
        "config": "agents.*.terminal",
    },
    "plugins/session/tests/test_open.py::test_a_dialog_needs_you_and_no_key_is_pressed": {
        "plugin session": "ready_seconds",
    },
    "tests/test_confinement.py::test_required_mode_refuses_to_run_without_bubblewrap": {
        "config": "sandbox.mode",
    },
    "tests/test_confinement.py::test_a_file_that_the_sandbox_hides_from_the_agent_is_explained": {
        "config": "sandbox.read",
    },
    "tests/turns/test_caps.py::test_an_agent_that_never_stops_calling_tools_is_stopped": {
        "config": "turns.max_turns",
    },
    "tests/turns/test_tools.py::test_an_agent_that_hangs_is_stopped": {"config": "turns.timeout"},
    "tests/turns/test_caps.py::test_an_agent_that_prints_nothing_is_stopped_visibly": {
        "config": "turns.silence",
    },
    ROUNDS + "test_each_budget_holds_the_next_turn_back": {
        "config": "turns.per_day turns.per_day_usd turns.per_day_tokens turns.per_unit",
    },
    ROUNDS + "test_a_bot_that_answers_every_post_trips_the_cap_and_a_closed_one_gets_nothing": {
        "config": "turns.per_unit_per_day",
    },
    ROUNDS + "test_an_agent_that_always_fails_ends_at_a_gate": {
        "config": "turns.failures_per_unit"
    },
    "tests/team/test_workers.py::test_limits_takeover_and_a_restart_of_the_database": {
        "config": "turns.parallel team.parallel",
    },
    "tests/team/test_workers.py::test_a_worker_that_is_stopped_waits_only_so_long_for_its_turn": {
        "config": "team.drain",
    },
    "tests/team/test_membership.py::test_a_claim_that_could_not_be_released_is_not_kept_alive": {
        "config": "team.lease",
    },
    "tests/turns/test_headless.py::test_headless_calls_have_caps_of_their_own": {
        "config": "headless.per_call_usd headless.per_day_usd",
    },
    "tests/turns/test_briefs.py::test_a_brief_is_made_once_for_each_state_and_chooses_judgment": {
        "config": "brief.enabled",
    },
    "tests/test_workspaces.py::test_setup_runs_on_a_fork_only_when_allowed": {
        "config": "projects.setup projects.setup_forks",
    },
    "tests/test_locales.py::test_the_configured_language_wins_over_the_system": {
        "config": "ui.locale",
    },
    "tests/watching/test_watch_rows.py::test_the_commands": {"config": "watches.types"},
    "tests/watching/test_watch_rows.py::test_events_over_http": {
        "config": "watches.events_per_minute",
    },
    "tests/watching/test_watch_rows.py::test_a_judge_that_fails_is_not_called_for_ever": {
        "config": "watches.judge_calls_per_day",
    },
    "tests/personas/test_reach.py::test_wakes_past_the_days_limit_wait_and_are_not_due": {
        "config": "watches.wakes_per_day",
    },
    "tests/test_notifications.py::test_what_needs_the_person_is_told_once_and_together": {
        "config": "notifications.enabled notifications.command",
    },
    WORKFLOW + "test_how_soon_the_next_sync_is": {"config": "sweep.fast"},
    "tests/test_plugin_isolation.py::test_one_that_raises_clashes_or_hangs_disables_only_itself": {
        "config": "sweep.timeout",
    },
    "plugins/session/tests/test_cleanup.py::"
    "test_a_quiet_session_is_closed_only_by_the_key_for_its_kind": {
        "config": "cleanup.idle cleanup.asked_idle cleanup.manual_idle",
    },
    # The plugins' settings
    GITHUB + "test_what_makes_your_own_due": {
        "plugin github": "api_url address_checks ignore_checks stalled.checks address_conflicts",
        "config": "plugins",
    },
    GITHUB + "test_whose_reviews_make_it_due": {
        "plugin github": "stalled.review automated_reviewers address_reviews "
        "address_skip_reviewers address_without_workspace nudge.repeat_after",
    },
    GITHUB + "test_someone_elses": {
        "plugin github": "trusted_authors stalled.reply stalled.merge followups_without_workspace",
    },
    GITHUB + "test_a_silent_one_is_offered_a_nudge": {
        "plugin github": "scope.watch nudge.silent_days",
    },
    GATE + "test_a_drafts_gate_is_worded_on_the_command_line_and_the_board": {
        "gates": "gates.*.label gates.*.text gates.*.card_says effects drafts",
    },
    GITHUB + "test_where_the_code_is_fetched_from": {"plugin github": "git_url"},
    "plugins/github/tests/test_polling.py::test_a_sync_leaves_a_share_of_the_quota_to_commands": {
        "plugin github": "rate_limit_fraction",
    },
    SLACK + "test_what_comes_to_the_board": {"plugin slack": "channels"},
    SLACK + "test_how_far_back_it_looks_and_when_a_thread_has_ended": {
        "plugin slack": "look_back ended_after",
    },
    # The files at the profile's root, and judgment
    GATE + "test_a_questions_choices_are_worded_on_its_row": {
        "gates": " ".join(
            f"gates.*.intents.*.{key}"
            for key in ("label", "summary", "note", "confirm", "status", "answer")
        ),
    },
    GATE + "test_an_event_withdraws_the_question_and_the_step_that_close_with_it": {
        "gates": "gates.*.closes_with",
    },
    GATE + "test_the_daemon_ends_a_task_as_soon_as_its_gate_is_approved": {
        "gates": "gates.*.ends_task",
    },
    GATE + "test_a_record_sets_the_properties_that_it_projects": {"records": "records.*.projects"},
    GATE + "test_the_record_of_an_agent_that_is_no_writer_does_not_count": {
        "records": "records.*.writers",
    },
    AGENT + "test_a_kind_of_record_has_its_schema": {"records": "records.*.schema"},
    AGENT + "test_the_defaults_of_manifests": {
        "defaults": "templates provider session_name refusal",
    },
    AGENT + "test_a_built_in_action_is_worded": {
        "actions": "templates *.label *.summary *.note *.warning *.confirm *.why *.input.label "
        "*.input.help",
    },
    JUDGMENT + "test_labels_merge_per_key": {"labels": "other tag dims values"},
    JUDGMENT + "test_blocks_come_depth_first_under_their_headings": {"front matter": "title"},
    JUDGMENT + "test_override_drops_its_ancestors_and_keeps_their_other_children": {
        "front matter": "override",
    },
    JUDGMENT + "test_headings_move_below_the_label_except_in_code": {"front matter": "include"},
    JUDGMENT + "test_paths_are_globs": {"front matter": "paths"},
    JUDGMENT + "test_the_last_block_that_names_delegates_wins": {"front matter": "delegates"},
}


def proofs():
    """Each test, with the kind of file and the key that it proves."""
    for test, kinds in PROOFS.items():
        for kind, keys in kinds.items():
            yield from ((test, kind, key) for key in keys.split())
