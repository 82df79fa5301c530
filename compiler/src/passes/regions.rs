//! Runs each site of a function on the main thread as a parallel region. Its stack frame stays where
//! it is, and tasks may use it, so `setjmp`, variable arguments and timing markers all work.

use super::{Program, frame};
use crate::edit;
use crate::llvm::{Builder, Function};

pub fn open_at_sites(program: &mut Program, function: Function) {
    let module = program.module;
    for site in function.instructions().collect::<Vec<_>>() {
        let Some(target) = program.target_of(site) else { continue };
        program.remark_on_site(site, target, "parallel region");
        let place = site
            .is_used()
            .then(|| edit::add_variable(function, frame::result_type(module, site.ty())));
        let mut values = site.arguments();
        values.extend(target.takes_result(site).then(|| place.unwrap_or(module.pointer().zero())));

        let builder = Builder::before(site);
        program.spawn(&builder, target, module.word(0), &values);
        builder.call_named("__t4_run", module.void(), &[]);
        if let Some(place) = place {
            let address = frame::result_address(&builder, place, site.ty());
            site.replace_with(builder.load(site.ty(), address));
        }
        site.erase();
    }
}
