use core::ffi::{c_char, c_int, c_void};

use crate::types::*;

unsafe extern "C" {
    pub fn freshet_version() -> *const c_char;

    // Errors
    pub fn freshet_error_status(error: *const freshet_error) -> freshet_status;
    pub fn freshet_error_message(error: *const freshet_error) -> *const c_char;
    pub fn freshet_error_hint(error: *const freshet_error) -> *const c_char;
    pub fn freshet_error_line(error: *const freshet_error) -> usize;
    pub fn freshet_error_column(error: *const freshet_error) -> usize;
    pub fn freshet_error_offset(error: *const freshet_error) -> usize;
    pub fn freshet_error_length(error: *const freshet_error) -> usize;
    pub fn freshet_error_free(error: *mut freshet_error);

    // Databases
    pub fn freshet_open(
        options: *const freshet_options,
        db: *mut *mut freshet_db,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_close(db: *mut freshet_db);
    pub fn freshet_memory_used(db: *const freshet_db) -> u64;
    pub fn freshet_tick(
        db: *mut freshet_db,
        budget_rows: u64,
        next_due: *mut i64,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_backup(
        db: *mut freshet_db,
        path: *const c_char,
        file_system: *const freshet_file_system,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_check(db: *mut freshet_db, error: *mut *mut freshet_error) -> freshet_status;

    // Connections
    pub fn freshet_connect(
        db: *mut freshet_db,
        connection: *mut *mut freshet_connection,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_disconnect(connection: *mut freshet_connection);
    pub fn freshet_in_transaction(connection: *const freshet_connection) -> c_int;
    pub fn freshet_holds_up_writers(connection: *const freshet_connection) -> c_int;
    pub fn freshet_get_setting(connection: *const freshet_connection, name: *const c_char) -> *const c_char;
    pub fn freshet_set_default(
        connection: *mut freshet_connection,
        name: *const c_char,
        value: *const c_char,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_interrupt(connection: *mut freshet_connection);
    pub fn freshet_interrupt_all(connection: *mut freshet_connection);
    pub fn freshet_clear_interrupt(connection: *mut freshet_connection);
    pub fn freshet_next_notice(connection: *mut freshet_connection) -> *const c_char;
    pub fn freshet_execute(
        connection: *mut freshet_connection,
        sql: *const c_char,
        length: usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_statement_length(sql: *const c_char, length: usize) -> usize;

    // Access control
    pub fn freshet_connect_as(
        db: *mut freshet_db,
        principal: *const freshet_principal,
        connection: *mut *mut freshet_connection,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_authenticate(
        db: *mut freshet_db,
        user: *const c_char,
        password: *const c_char,
        length: usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_password_verifier(
        db: *mut freshet_db,
        user: *const c_char,
        verifier: *mut c_char,
    ) -> freshet_status;

    // Prepared statements
    pub fn freshet_prepare(
        connection: *mut freshet_connection,
        sql: *const c_char,
        length: usize,
        statement: *mut *mut freshet_statement,
        consumed: *mut usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_statement_close(statement: *mut freshet_statement);
    pub fn freshet_parameter_count(statement: *const freshet_statement) -> usize;
    pub fn freshet_bind_null(statement: *mut freshet_statement, index: usize) -> freshet_status;
    pub fn freshet_bind_boolean(
        statement: *mut freshet_statement,
        index: usize,
        value: c_int,
    ) -> freshet_status;
    pub fn freshet_bind_int64(statement: *mut freshet_statement, index: usize, value: i64) -> freshet_status;
    pub fn freshet_bind_uint64(statement: *mut freshet_statement, index: usize, value: u64)
    -> freshet_status;
    pub fn freshet_bind_double(statement: *mut freshet_statement, index: usize, value: f64)
    -> freshet_status;
    pub fn freshet_bind_text(
        statement: *mut freshet_statement,
        index: usize,
        text: *const c_char,
        length: usize,
    ) -> freshet_status;
    pub fn freshet_bind_blob(
        statement: *mut freshet_statement,
        index: usize,
        bytes: *const c_void,
        length: usize,
    ) -> freshet_status;
    pub fn freshet_bind_date(statement: *mut freshet_statement, index: usize, days: i32) -> freshet_status;
    pub fn freshet_bind_timestamp(
        statement: *mut freshet_statement,
        index: usize,
        micros: i64,
    ) -> freshet_status;
    pub fn freshet_bind_timestamp_ns(
        statement: *mut freshet_statement,
        index: usize,
        nanos: i64,
    ) -> freshet_status;
    pub fn freshet_bind_interval(
        statement: *mut freshet_statement,
        index: usize,
        months: i32,
        days: i32,
        micros: i64,
    ) -> freshet_status;
    pub fn freshet_bind_message(statement: *const freshet_statement) -> *const c_char;
    pub fn freshet_declare_parameter(
        statement: *mut freshet_statement,
        index: usize,
        type_name: *const c_char,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_statement_command(statement: *const freshet_statement) -> *const c_char;
    pub fn freshet_describe(
        statement: *mut freshet_statement,
        inputs: *mut *mut freshet_result,
        outputs: *mut *mut freshet_result,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_run(
        statement: *mut freshet_statement,
        result: *mut *mut freshet_result,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_statement_option(
        statement: *const freshet_statement,
        index: usize,
        value: *mut *const c_char,
    ) -> *const c_char;
    pub fn freshet_run_hosted(
        statement: *mut freshet_statement,
        read: freshet_row_reader,
        context: *mut c_void,
        result: *mut *mut freshet_result,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Results
    pub fn freshet_result_column_count(result: *const freshet_result) -> usize;
    pub fn freshet_result_column_name(result: *const freshet_result, column: usize) -> *const c_char;
    pub fn freshet_result_column_type(result: *const freshet_result, column: usize) -> freshet_type;
    pub fn freshet_result_element_type(result: *const freshet_result, column: usize) -> freshet_type;
    pub fn freshet_result_column_type_name(result: *const freshet_result, column: usize) -> *const c_char;
    pub fn freshet_result_rows_changed(result: *const freshet_result) -> u64;
    pub fn freshet_result_commit(result: *const freshet_result) -> u64;
    pub fn freshet_result_rows_read(result: *const freshet_result) -> u64;
    pub fn freshet_result_bytes_read(result: *const freshet_result) -> u64;
    pub fn freshet_result_accelerated_by(
        result: *const freshet_result,
        index: usize,
        rows_read: *mut u64,
        rows_covered: *mut u64,
    ) -> *const c_char;
    pub fn freshet_result_limit_work(result: *mut freshet_result, rows: u64);
    pub fn freshet_result_next(result: *mut freshet_result, error: *mut *mut freshet_error)
    -> freshet_status;
    pub fn freshet_result_value_type(result: *const freshet_result, column: usize) -> freshet_type;
    pub fn freshet_result_is_null(result: *const freshet_result, column: usize) -> c_int;
    pub fn freshet_result_int64(result: *const freshet_result, column: usize) -> i64;
    pub fn freshet_result_uint64(result: *const freshet_result, column: usize) -> u64;
    pub fn freshet_result_double(result: *const freshet_result, column: usize) -> f64;
    pub fn freshet_result_interval(
        result: *const freshet_result,
        column: usize,
        months: *mut i32,
        days: *mut i32,
        micros: *mut i64,
    );
    pub fn freshet_result_blob(
        result: *const freshet_result,
        column: usize,
        length: *mut usize,
    ) -> *const c_void;
    pub fn freshet_result_text(
        result: *mut freshet_result,
        column: usize,
        length: *mut usize,
    ) -> *const c_char;
    pub fn freshet_result_close(result: *mut freshet_result);

    // Subscriptions
    pub fn freshet_is_subscription(statement: *const freshet_statement) -> c_int;
    pub fn freshet_subscribe(
        statement: *mut freshet_statement,
        options: *const freshet_subscribe_options,
        subscription: *mut *mut freshet_subscription,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_poll(
        subscription: *mut freshet_subscription,
        timeout_ms: i32,
        event: *mut *mut freshet_result,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_result_event(result: *const freshet_result) -> freshet_event;
    pub fn freshet_result_message(result: *const freshet_result) -> *const c_char;
    pub fn freshet_subscription_interrupt(subscription: *mut freshet_subscription);
    pub fn freshet_subscription_close(subscription: *mut freshet_subscription);

    // Appenders
    pub fn freshet_appender_open(
        connection: *mut freshet_connection,
        table: *const c_char,
        appender: *mut *mut freshet_appender,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_appender_close(appender: *mut freshet_appender);
    pub fn freshet_appender_column_name(appender: *const freshet_appender, column: usize) -> *const c_char;
    pub fn freshet_appender_column_type(appender: *const freshet_appender, column: usize) -> freshet_type;
    pub fn freshet_append_null(appender: *mut freshet_appender);
    pub fn freshet_append_default(appender: *mut freshet_appender);
    pub fn freshet_append_boolean(appender: *mut freshet_appender, value: c_int);
    pub fn freshet_append_int64(appender: *mut freshet_appender, value: i64);
    pub fn freshet_append_uint64(appender: *mut freshet_appender, value: u64);
    pub fn freshet_append_double(appender: *mut freshet_appender, value: f64);
    pub fn freshet_append_text(appender: *mut freshet_appender, text: *const c_char, length: usize);
    pub fn freshet_append_blob(appender: *mut freshet_appender, bytes: *const c_void, length: usize);
    pub fn freshet_append_date(appender: *mut freshet_appender, days: i32);
    pub fn freshet_append_timestamp(appender: *mut freshet_appender, micros: i64);
    pub fn freshet_append_timestamp_ns(appender: *mut freshet_appender, nanos: i64);
    pub fn freshet_append_interval(appender: *mut freshet_appender, months: i32, days: i32, micros: i64);
    pub fn freshet_appender_end_row(
        appender: *mut freshet_appender,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_appender_discard(appender: *mut freshet_appender);
    pub fn freshet_appender_flush(
        appender: *mut freshet_appender,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Topics
    pub fn freshet_produce(
        connection: *mut freshet_connection,
        topic: *const c_char,
        records: *const freshet_record,
        count: usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_consume(
        connection: *mut freshet_connection,
        topic: *const c_char,
        offset: u64,
        limit: u64,
        result: *mut *mut freshet_result,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Pipelines over the topics of a broker
    pub fn freshet_topology_plan(
        script: *const c_char,
        length: usize,
        topology: *mut *mut freshet_topology,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_topology_close(topology: *mut freshet_topology);
    pub fn freshet_topology_topic(topology: *const freshet_topology, index: usize) -> *const freshet_topic;
    pub fn freshet_topology_next_notice(topology: *mut freshet_topology) -> *const c_char;
    pub fn freshet_topology_set_partitions(
        topology: *mut freshet_topology,
        counts: *const u32,
        count: usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_topology_withdraw(
        topology: *mut freshet_topology,
        partition: i32,
        connection: *mut freshet_connection,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_task_open(
        topology: *mut freshet_topology,
        partition: u32,
        options: *const freshet_options,
        task: *mut *mut freshet_task,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_task_close(task: *mut freshet_task);
    pub fn freshet_task_step(
        task: *mut freshet_task,
        flags: u32,
        input: *const freshet_task_record,
        count: usize,
        output: *mut *const freshet_task_record,
        output_count: *mut usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_task_show(
        task: *mut freshet_task,
        flags: u32,
        connection: *mut freshet_connection,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Log events
    pub fn freshet_ingest(
        connection: *mut freshet_connection,
        index: *const c_char,
        events: *const freshet_log_event,
        count: usize,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Bulk input and output: the Arrow C Data Interface
    pub fn freshet_append_arrow(
        appender: *mut freshet_appender,
        schema: *const ArrowSchema,
        array: *const ArrowArray,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_result_arrow_schema(
        result: *const freshet_result,
        schema: *mut ArrowSchema,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
    pub fn freshet_result_next_arrow(
        result: *mut freshet_result,
        array: *mut ArrowArray,
        error: *mut *mut freshet_error,
    ) -> freshet_status;

    // Importing text
    pub fn freshet_import(
        connection: *mut freshet_connection,
        table: *const c_char,
        options: *const freshet_import_options,
        rows: *mut u64,
        error: *mut *mut freshet_error,
    ) -> freshet_status;
}
